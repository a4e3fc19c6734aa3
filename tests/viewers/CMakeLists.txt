find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(viewers_thicket thicket.c)
set_target_properties(viewers_thicket PROPERTIES UNITY_BUILD OFF OUTPUT_NAME thicket)
target_compile_options(viewers_thicket PRIVATE -O0 -g -w)

foreach(name IN ITEMS page pprof)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT BACKTRACK_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
