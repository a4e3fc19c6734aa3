backtrack_test(census SOURCES census_test.cpp covered_memory_test.cpp program_mappings_test.cpp USES bt_scan)
