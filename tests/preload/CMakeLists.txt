find_package(nlohmann_json REQUIRED)

# subject(NAME SOURCE flag...) builds a program for the tests to check.
set(subjects)
macro(subject name source)
  add_executable(${name} programs/${source})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${name} PRIVATE -O2 -g -w ${ARGN})
  target_link_options(${name} PRIVATE -pthread ${ARGN})
  list(APPEND subjects ${name})
endmacro()

subject(busy busy.cpp -std=c++17)
subject(platform platform.c -fno-builtin)
add_library(slow_realloc SHARED programs/slow_realloc.c)
set_target_properties(slow_realloc PROPERTIES UNITY_BUILD OFF)
subject(grows_at_exit grows_at_exit.c)
target_link_libraries(grows_at_exit PRIVATE slow_realloc)
add_library(jemalloc_plugin MODULE programs/jemalloc_plugin.c)
set_target_properties(jemalloc_plugin PROPERTIES UNITY_BUILD OFF COMPILE_OPTIONS -fno-builtin)
list(APPEND subjects jemalloc_plugin)
subject(asks asks.c -fno-pie -no-pie)
foreach(sanitizer address thread leak)
  subject(with_${sanitizer} sanitized.c -fsanitize=${sanitizer})
endforeach()

backtrack_test(preload SOURCES api_test.cpp platform_test.cpp environments_test.cpp USES nlohmann_json::nlohmann_json
  NEEDS backtrack_cli backtrack_preload ${subjects})
