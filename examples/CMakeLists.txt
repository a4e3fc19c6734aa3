# Its faults are the point, so the compiler must neither warn of them nor optimise them away.
add_executable(leaky leaky.cpp)
set_target_properties(leaky PROPERTIES UNITY_BUILD OFF)
target_compile_options(leaky PRIVATE -O0 -g -w)

# backtrack_example(NAME OUTPUT TARGET...) builds NAME.cpp, and tests that what it prints matches OUTPUT.
function(backtrack_example name output)
  add_executable(example_${name} ${name}.cpp)
  backtrack_defaults(example_${name})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name} UNITY_BUILD OFF)
  target_compile_options(example_${name} PRIVATE -O0 -g)
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

backtrack_example(trace "#0 greet at trace.cpp:[0-9]+\n  #1 main at trace.cpp" backtrack::backtrack)
backtrack_example(tracker "1 leak .64 B in 1 block., 1 bad free" backtrack::backtrack)
backtrack_example(errors "Caused by backtrack::TracedError: no such file\n *#0 read_file" backtrack::backtrack)
backtrack_example(find_leaks "tidy: clean\nsloppy: Leak [0-9a-f]+: 40 B" backtrack::malloc)

add_executable(shop shop.cpp)
set_target_properties(shop PROPERTIES UNITY_BUILD OFF)
target_compile_options(shop PRIVATE -O0 -g -w)
target_include_directories(shop PRIVATE ${PROJECT_SOURCE_DIR}/include)
