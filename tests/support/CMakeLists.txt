backtrack_part(test_support SOURCES files.cpp main.cpp port.cpp process.cpp property.cpp terminal.cpp
  USES doctest::doctest rapidcheck)
set_target_properties(bt_test_support PROPERTIES UNITY_BUILD OFF)
target_compile_options(bt_test_support PRIVATE -O0)
target_include_directories(bt_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(bt_test_support PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  BACKTRACK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BACKTRACK_BUILD_DIR="${PROJECT_BINARY_DIR}")
