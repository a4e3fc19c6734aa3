backtrack_part(net SOURCES http_client.cpp http_connection.cpp http_server.cpp redis.cpp url.cpp
  USES bt_posix PkgConfig::network fmt::fmt Threads::Threads)
# So that httplib.h is compiled once, in every preset.
set_target_properties(bt_net PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
