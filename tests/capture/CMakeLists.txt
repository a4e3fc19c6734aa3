add_library(capture_mazes STATIC maze.cpp odd_frames.S)
backtrack_defaults(capture_mazes)
target_include_directories(capture_mazes PRIVATE ..)
target_compile_options(capture_mazes PRIVATE -O2)

backtrack_test(walk SOURCES walk_test.cpp USES bt_capture capture_mazes)
backtrack_test(stack_table SANITIZE THREADS SOURCES growing_cache_test.cpp stack_table_test.cpp USES bt_capture)
