backtrack_test(census SOURCES census_test.cpp USES bt_scan)
