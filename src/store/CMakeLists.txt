backtrack_part(store SOURCES debuginfod.cpp directory_store.cpp find_builds.cpp layered_source.cpp
  USES bt_index bt_posix ${CMAKE_DL_LIBS})

if(BACKTRACK_WITHOUT_NETWORK)
  return()
endif()

# Only lib/libbacktrack_network.so links this.
backtrack_part(remote SOURCES batch.cpp bucket_format.cpp entry_json.cpp http_store.cpp lookup_format.cpp
  redis_lookup.cpp redis_store.cpp redis_writer.cpp
  USES bt_net bt_store nlohmann_json::nlohmann_json)
