# walk_test(NAME FLAG...): the mazes are compiled with those flags.
function(walk_test name)
  add_library(${name}_mazes STATIC maze.cpp ../support/${CMAKE_SYSTEM_PROCESSOR}/odd_frames.S)
  backtrack_defaults(${name}_mazes)
  target_include_directories(${name}_mazes PRIVATE ..)
  target_compile_options(${name}_mazes PRIVATE -O2 ${ARGN})
  backtrack_test(${name} SOURCES walk_test.cpp USES bt_capture ${name}_mazes)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  walk_test(walk -mbranch-protection=none)
  walk_test(walk_signed -mbranch-protection=standard)
  walk_test(walk_without_records -mbranch-protection=pac-ret+b-key -fomit-frame-pointer)
else()
  walk_test(walk)
endif()

backtrack_test(stack_table SANITIZE THREADS SOURCES growing_cache_test.cpp stack_table_test.cpp USES bt_capture)
