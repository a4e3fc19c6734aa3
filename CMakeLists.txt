cmake_minimum_required(VERSION 3.25)
project(backtrack VERSION 0.1.0 LANGUAGES C CXX ASM
        DESCRIPTION "A tracking allocator, leak checker and symbolizer for Linux")

option(BACKTRACK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BACKTRACK_INSTALL "Build and install all of backtrack, and not only what a parent project links" ${PROJECT_IS_TOP_LEVEL})
option(BACKTRACK_NETWORK "Build the symbol service and its clients, if their libraries are found" ON)
option(BACKTRACK_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)

# The ladder: a part includes and links only parts that stand before it.
add_subdirectory(src/os)
add_subdirectory(src/options)
add_subdirectory(src/snapshot)
add_subdirectory(src/capture)
add_subdirectory(src/track)
target_link_libraries(bt_track PUBLIC bt_snapshot)  # For its vocabulary, which is a header.
add_subdirectory(src/scan)
add_subdirectory(src/posix)
add_subdirectory(src/symbols)
add_subdirectory(src/report)
add_subdirectory(src/library)
add_subdirectory(src/growth)
add_subdirectory(src/viewers)
add_subdirectory(src/run)
if(NOT BACKTRACK_WITHOUT_NETWORK)
  add_subdirectory(src/net)
endif()
add_subdirectory(src/store)
add_subdirectory(src/symbolize)
if(NOT BACKTRACK_WITHOUT_NETWORK)
  add_subdirectory(src/service)
endif()
add_subdirectory(src/cli)
add_subdirectory(preload)

include(cmake/Package.cmake)

if(BACKTRACK_TESTS)
  enable_testing()
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples)
  add_subdirectory(bench/library EXCLUDE_FROM_ALL)
endif()

if(BACKTRACK_TESTS)
  add_subdirectory(tests)
endif()
