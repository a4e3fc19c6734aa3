# What commands are made of.
backtrack_part(cli
  SOURCES network.cpp command_line/settings.cpp io/input.cpp io/live_target.cpp io/output.cpp
          io/snapshot_archive.cpp io/snapshot_files.cpp io/temporary_attachment.cpp
          reporting/baseline_output.cpp reporting/lsan_options.cpp reporting/process_report.cpp reporting/reporter.cpp
          reporting/run_outputs.cpp symbols/background_indexer.cpp symbols/image_lookup.cpp symbols/sources.cpp
  USES bt_attach bt_growth bt_options bt_report bt_run bt_store bt_symbolize bt_viewers fmt::fmt)
target_compile_definitions(bt_cli PRIVATE BACKTRACK_WITHOUT_NETWORK="${BACKTRACK_WITHOUT_NETWORK}")

add_executable(backtrack_cli main.cpp command_line/dispatch.cpp
  commands/addr2line.cpp commands/atos.cpp commands/attach.cpp commands/diff.cpp commands/report.cpp commands/run.cpp
  commands/serve.cpp commands/snapshot.cpp commands/symbolize.cpp commands/symbols.cpp commands/watch.cpp)
backtrack_defaults(backtrack_cli)
if(TARGET backtrack_network)
  add_dependencies(backtrack_cli backtrack_network)
endif()
set_target_properties(backtrack_cli PROPERTIES OUTPUT_NAME backtrack RUNTIME_OUTPUT_DIRECTORY ${BACKTRACK_BIN_DIR})
target_compile_definitions(backtrack_cli PRIVATE BACKTRACK_VERSION="${PROJECT_VERSION}")
target_link_libraries(backtrack_cli PRIVATE bt_cli CLI11::CLI11)
target_link_options(backtrack_cli PRIVATE LINKER:--gc-sections LINKER:--as-needed)
# CLI11 takes longer to optimise than it will ever run.
set_source_files_properties(command_line/dispatch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

install(TARGETS backtrack_cli RUNTIME DESTINATION bin)
