find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(network REQUIRED IMPORTED_TARGET cpp-httplib hiredis)

backtrack_part(net SOURCES http_client.cpp http_connection.cpp http_server.cpp redis.cpp url.cpp
  USES bt_run PkgConfig::network fmt::fmt Threads::Threads)
# So that httplib.h is compiled once, in every preset.
set_target_properties(bt_net PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
