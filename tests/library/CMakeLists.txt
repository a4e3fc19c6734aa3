find_package(nlohmann_json REQUIRED)

# Two builds of a plugin, whose frames differ in size at the same offsets.
foreach(size 200 4000)
  add_library(library_plugin_${size} MODULE programs/plugin.c)
  set_target_properties(library_plugin_${size} PROPERTIES UNITY_BUILD OFF)
  target_compile_definitions(library_plugin_${size} PRIVATE FRAME_SIZE=${size} INNER=inner_${size})
  target_compile_options(library_plugin_${size} PRIVATE -O2 -g -fno-stack-protector)
  target_link_options(library_plugin_${size} PRIVATE LINKER:--build-id)
endforeach()

backtrack_test(library SANITIZE THREADS
  SOURCES bad_free_test.cpp error_test.cpp heap_error_test.cpp print_test.cpp raw_test.cpp resolve_test.cpp
          trace_test.cpp tracking_allocator_test.cpp
  USES backtrack::backtrack nlohmann_json::nlohmann_json
  NEEDS library_plugin_200 library_plugin_4000)
target_compile_options(library_test PRIVATE -g)

# Programs as users would build them.
function(library_program name)
  add_executable(library_${name} programs/${name}.cpp)
  set_target_properties(library_${name} PROPERTIES OUTPUT_NAME ${name} UNITY_BUILD OFF)
  target_compile_options(library_${name} PRIVATE -O0 -g -UNDEBUG)
  target_link_libraries(library_${name} PRIVATE backtrack::backtrack)
endfunction()
library_program(counts_malloc)
library_program(crashes)
library_program(neighbour)

file(GLOB inputs CONFIGURE_DEPENDS programs/* ${PROJECT_SOURCE_DIR}/include/backtrack/*)
set(built ${CMAKE_CURRENT_BINARY_DIR}/built)
add_custom_command(OUTPUT ${built}/done
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs/build ${built} ${BACKTRACK_LIB_DIR}
  DEPENDS ${inputs} $<TARGET_FILE:backtrack_instrumented>
  COMMENT "Building the library's test programs with gcc and clang" VERBATIM)
add_custom_target(library_programs DEPENDS ${built}/done)
add_dependencies(library_programs backtrack backtrack_instrumented backtrack_preload)

backtrack_test(library_in_programs
  SOURCES crash_test.cpp instrumented_test.cpp leak_scope_test.cpp linking_test.cpp
  NEEDS backtrack_cli example_errors example_trace library_counts_malloc library_crashes library_neighbour library_programs)
