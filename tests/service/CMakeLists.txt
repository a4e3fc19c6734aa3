if(BACKTRACK_WITHOUT_NETWORK)
  foreach(name service service_clients)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${BACKTRACK_WITHOUT_NETWORK}")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped LABELS "sanitize;threads")
  endforeach()
  return()
endif()

backtrack_part(test_servers SOURCES servers.cpp USES bt_remote bt_symbols_fixture)
target_compile_options(bt_test_servers PRIVATE -O0)

backtrack_test(service SANITIZE THREADS
  SOURCES bad_input_test.cpp cluster_test.cpp formats_test.cpp protocol_test.cpp redis_test.cpp routes_test.cpp
  USES bt_test_servers NEEDS backtrack_cli)

backtrack_test(service_clients SOURCES clients_test.cpp tls_test.cpp
  USES bt_test_servers NEEDS backtrack_cli backtrack_preload)
