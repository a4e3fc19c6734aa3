find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

add_subdirectory(support)

# backtrack_test(NAME SOURCES file... [USES target...]) declares the doctest program NAME_test, and the ctest test NAME.
function(backtrack_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;USES")
  add_executable(${name}_test ${test_SOURCES})
  backtrack_defaults(${name}_test)
  # Tests are compiled far more often than they are slow.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE bt_test_support ${test_USES})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

# Each folder with a CMakeLists.txt tests the part of the same name.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM suites REPLACE "/CMakeLists.txt" "")
list(REMOVE_ITEM suites support)
foreach(suite IN LISTS suites)
  add_subdirectory(${suite})
endforeach()
