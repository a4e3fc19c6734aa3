find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

add_subdirectory(support)

# backtrack_test(NAME [SANITIZE] [THREADS] SOURCES file... [USES target...] [NEEDS target...]) declares the doctest
# program NAME_test, and the ctest test NAME.
#   SANITIZE  CI also runs it under AddressSanitizer and UndefinedBehaviorSanitizer. It must not need the preload.
#   THREADS   CI also runs it under ThreadSanitizer.
#   NEEDS     programs and libraries that it runs or loads, and does not link.
function(backtrack_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "SANITIZE;THREADS" "" "SOURCES;USES;NEEDS")
  add_executable(${name}_test ${test_SOURCES})
  backtrack_defaults(${name}_test)
  # Tests are compiled far more often than they are slow.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE bt_test_support ${test_USES})
  add_test(NAME ${name} COMMAND ${name}_test)
  if(test_NEEDS)
    add_dependencies(${name}_test ${test_NEEDS})
  endif()
  foreach(label sanitize threads)
    string(TOUPPER ${label} word)
    if(test_${word})
      set_property(TEST ${name} APPEND PROPERTY LABELS ${label})
      add_dependencies(${label}_tests ${name}_test)
    endif()
  endforeach()
endfunction()

add_custom_target(sanitize_tests)
add_custom_target(threads_tests)

# Each folder with a CMakeLists.txt tests the part of the same name.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM suites REPLACE "/CMakeLists.txt" "")
list(REMOVE_ITEM suites support)
foreach(suite IN LISTS suites)
  add_subdirectory(${suite})
endforeach()
