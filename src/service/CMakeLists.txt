backtrack_part(service
  SOURCES disk_store.cpp metrics.cpp refiller.cpp repository.cpp routes.cpp sentry_answer.cpp sentry_request.cpp
          serve.cpp upload.cpp
  USES bt_remote bt_symbolize nlohmann_json::nlohmann_json)

add_library(backtrack_network MODULE network_module.cpp)
backtrack_defaults(backtrack_network)
set_target_properties(backtrack_network PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${BACKTRACK_LIB_DIR})
target_link_libraries(backtrack_network PRIVATE bt_service)
target_link_options(backtrack_network PRIVATE LINKER:--gc-sections LINKER:--as-needed LINKER:--exclude-libs,ALL)
