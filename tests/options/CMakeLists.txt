backtrack_test(options SANITIZE SOURCES parse_test.cpp reference_test.cpp USES bt_options)
