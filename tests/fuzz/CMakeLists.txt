# libFuzzer targets, which only the `fuzz` preset builds:
#   cmake --preset fuzz && cmake --build --preset fuzz && build-fuzz/tests/fuzz/snapshot_fuzzer -max_total_time=600
if(NOT BACKTRACK_FUZZ)
  return()
endif()

add_custom_target(fuzzers)

# backtrack_fuzzer(NAME target...) builds NAME_fuzzer from NAME_fuzzer.cpp.
function(backtrack_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  backtrack_defaults(${name}_fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

backtrack_fuzzer(eh_frame bt_capture)
backtrack_fuzzer(options bt_options)
backtrack_fuzzer(snapshot bt_snapshot bt_run)
backtrack_fuzzer(rules bt_report)
backtrack_fuzzer(baseline bt_report)
backtrack_fuzzer(index bt_index)
backtrack_fuzzer(macho bt_index)
backtrack_fuzzer(symbolize bt_symbolize)
