find_package(nlohmann_json REQUIRED)

foreach(name slips habits)
  add_executable(${name} programs/${name}.c)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/tests/cases)
  target_compile_options(${name} PRIVATE -O1 -g -w -fno-builtin -fno-inline)
  target_link_options(${name} PRIVATE -pthread)
endforeach()

backtrack_test(heap_errors SOURCES canaries_test.cpp guard_test.cpp outputs_test.cpp
  USES nlohmann_json::nlohmann_json NEEDS backtrack_cli backtrack_preload slips habits jemalloc_plugin)
