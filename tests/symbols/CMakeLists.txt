file(GLOB fixture_sources CONFIGURE_DEPENDS fixtures/*)
set(built ${CMAKE_CURRENT_BINARY_DIR}/built)
add_custom_command(OUTPUT ${built}/done
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/build ${built}
  DEPENDS ${fixture_sources} COMMENT "Building the symbol fixtures" VERBATIM)
add_custom_target(symbols_fixtures DEPENDS ${built}/done)

backtrack_test(symbols
  SOURCES broken_test.cpp debug_files_test.cpp dwarf_test.cpp fixture.cpp range_map_test.cpp resolver_test.cpp
          symbol_table_test.cpp
  USES bt_symbols)
add_dependencies(symbols_test symbols_fixtures)
