file(GLOB fixture_sources CONFIGURE_DEPENDS fixtures/*)
set(built ${CMAKE_CURRENT_BINARY_DIR}/built)
add_custom_command(OUTPUT ${built}/done
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/build ${built}
  DEPENDS ${fixture_sources} COMMENT "Building the symbol fixtures" VERBATIM)
add_custom_command(OUTPUT ${built}-apple/done
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/apple/build ${built}-apple
  DEPENDS apple/build apple/app.cpp COMMENT "Building the Apple fixtures" VERBATIM)
add_custom_target(symbols_fixtures DEPENDS ${built}/done ${built}-apple/done)

# How tests find the fixtures, here and in the parts above.
backtrack_part(symbols_fixture SOURCES fixture.cpp USES bt_symbols bt_test_support)
target_compile_options(bt_symbols_fixture PRIVATE -O0)
add_dependencies(bt_symbols_fixture symbols_fixtures)

backtrack_test(symbols
  SOURCES broken_test.cpp debug_files_test.cpp demangle_test.cpp dwarf_test.cpp range_map_test.cpp
          resolver_test.cpp symbol_table_test.cpp
  USES bt_symbols_fixture)

backtrack_test(index SANITIZE SOURCES index_test.cpp macho_test.cpp swift_test.cpp USES bt_index bt_symbols_fixture)

# Once more by itself, so that ctest shows where it cannot run.
add_test(NAME swift_library COMMAND index_test --test-suite=swift_library)
set_tests_properties(swift_library PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: ")
