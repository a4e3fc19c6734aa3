# A project that knows of backtrack only what docs/packaging.md says.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(backtrack GIT_REPOSITORY ${FETCH_FROM} GIT_TAG ${FETCH_COMMIT})
  FetchContent_MakeAvailable(backtrack)
else()
  find_package(backtrack 0.1 REQUIRED)
endif()

add_executable(traces traces.cpp)
target_link_libraries(traces PRIVATE backtrack::backtrack backtrack::instrumented)

option(WITH_MALLOC "Also build the program that links backtrack::malloc" ON)
if(WITH_MALLOC)
  add_executable(leaks leaks.cpp)
  target_link_options(leaks PRIVATE LINKER:--as-needed)
  target_link_libraries(leaks PRIVATE backtrack::malloc)
endif()

option(WITH_GATE "Put a test that leaks, and links nothing of backtrack's, behind a gate" ON)
if(WITH_GATE)
  enable_testing()
  backtrack_gate()
  add_executable(gated gated.cpp)
  add_test(NAME gated COMMAND gated)
endif()
