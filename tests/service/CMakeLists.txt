backtrack_part(test_servers SOURCES servers.cpp USES bt_remote bt_symbols_fixture)
target_compile_options(bt_test_servers PRIVATE -O0)

backtrack_test(service SANITIZE THREADS
  SOURCES bad_input_test.cpp formats_test.cpp redis_test.cpp routes_test.cpp
  USES bt_test_servers NEEDS backtrack_cli)

backtrack_test(service_clients SOURCES clients_test.cpp USES bt_test_servers NEEDS backtrack_cli backtrack_preload)
