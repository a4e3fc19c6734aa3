# bench/library/run builds and runs these.
pkg_check_modules(libunwind REQUIRED IMPORTED_TARGET libunwind)

foreach(name capture resolve)
  add_executable(bench_${name} ${name}.cpp)
  backtrack_defaults(bench_${name})
  target_compile_options(bench_${name} PRIVATE -O2 -g)
  target_link_libraries(bench_${name} PRIVATE backtrack::backtrack)
endforeach()
target_link_libraries(bench_capture PRIVATE PkgConfig::libunwind)

add_library(bench_plugin MODULE plugin.cpp)
backtrack_defaults(bench_plugin)
target_compile_definitions(bench_capture PRIVATE BENCH_PLUGIN="$<TARGET_FILE:bench_plugin>")
add_dependencies(bench_capture bench_plugin)
