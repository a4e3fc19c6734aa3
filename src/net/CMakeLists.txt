backtrack_part(net
  SOURCES body_decoder.cpp curl_handle.cpp http_client.cpp http_connection.cpp http_protocol.cpp http_server.cpp
          redis.cpp redis_connection.cpp redis_node.cpp redis_slots.cpp stream.cpp url.cpp
  USES bt_posix PkgConfig::network Boost::headers CURL::libcurl fmt::fmt Threads::Threads)
