backtrack_test(store SANITIZE THREADS SOURCES store_test.cpp USES bt_store bt_symbols_fixture)
