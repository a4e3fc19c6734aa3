# What commands are made of.
backtrack_part(cli
  SOURCES background_indexer.cpp baseline_output.cpp image_lookup.cpp input.cpp live_target.cpp lsan_options.cpp
          network.cpp output.cpp process_report.cpp reporting.cpp run_outputs.cpp settings.cpp snapshot_files.cpp
          symbol_sources.cpp
  USES bt_growth bt_options bt_report bt_run bt_store bt_symbolize bt_viewers fmt::fmt)
target_compile_definitions(bt_cli PRIVATE BACKTRACK_WITHOUT_NETWORK="${BACKTRACK_WITHOUT_NETWORK}")

add_executable(backtrack_cli command_line.cpp main.cpp
  addr2line_command.cpp
  atos_command.cpp
  diff_command.cpp
  report_command.cpp
  run_command.cpp
  serve_command.cpp
  snapshot_command.cpp
  symbolize_command.cpp
  symbols_command.cpp
  watch_command.cpp
)
backtrack_defaults(backtrack_cli)
if(TARGET backtrack_network)
  add_dependencies(backtrack_cli backtrack_network)
endif()
set_target_properties(backtrack_cli PROPERTIES OUTPUT_NAME backtrack RUNTIME_OUTPUT_DIRECTORY ${BACKTRACK_BIN_DIR})
target_compile_definitions(backtrack_cli PRIVATE BACKTRACK_VERSION="${PROJECT_VERSION}")
target_link_libraries(backtrack_cli PRIVATE bt_cli CLI11::CLI11)
target_link_options(backtrack_cli PRIVATE LINKER:--gc-sections LINKER:--as-needed)
# CLI11 takes longer to optimise than it will ever run.
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

install(TARGETS backtrack_cli RUNTIME DESTINATION bin)
