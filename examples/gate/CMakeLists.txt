# A project with an old leak, whose tests fail only on new ones. docs/ci.md walks through it.
cmake_minimum_required(VERSION 3.18)
project(words LANGUAGES C)

option(WORDS_GATE "Check the tests for leaks" ON)
option(WORDS_NEW_LEAK "Add a leak that the baseline does not know" OFF)

add_executable(words words.c)
target_compile_options(words PRIVATE -g)
target_compile_definitions(words PRIVATE NEW_LEAK=$<BOOL:${WORDS_NEW_LEAK}>)

include(CTest)
add_test(NAME count COMMAND words count "one two three")
add_test(NAME shout COMMAND words shout "hello; world")
add_test(NAME usage COMMAND words)
set_tests_properties(count PROPERTIES PASS_REGULAR_EXPRESSION "^3 words\n$")
set_tests_properties(shout PROPERTIES PASS_REGULAR_EXPRESSION "^HELLO. WORLD\n$")
set_tests_properties(usage PROPERTIES WILL_FAIL TRUE)

if(WORDS_GATE)
  # find_package(backtrack) defines the function too.
  include(${CMAKE_CURRENT_SOURCE_DIR}/../../cmake/BacktrackGate.cmake)
  backtrack_gate(BASELINE leaks.baseline JUNIT leaks.xml SARIF leaks.sarif)
endif()
