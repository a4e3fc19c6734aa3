find_package(nlohmann_json REQUIRED)

backtrack_test(report_command SANITIZE SOURCES report_command_test.cpp travel_test.cpp usage_test.cpp
  USES bt_snapshot nlohmann_json::nlohmann_json NEEDS backtrack_cli)

set(actors actor static_actor static_pie_actor)
foreach(actor IN LISTS actors)
  add_executable(${actor} programs/actor.c)
  set_target_properties(${actor} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${actor} PRIVATE -O1 -g -w -fPIE)
endforeach()
target_link_options(static_actor PRIVATE -static)
target_link_options(static_pie_actor PRIVATE -static-pie)

backtrack_test(run_command
  SOURCES bare_preload_test.cpp process_tree_test.cpp run_command_test.cpp signals_test.cpp terminal_test.cpp
  USES nlohmann_json::nlohmann_json
  NEEDS backtrack_cli backtrack_preload ${actors})

backtrack_test(symbol_commands SOURCES addr2line_test.cpp atos_test.cpp symbols_command_test.cpp
  USES bt_symbols_fixture NEEDS backtrack_cli backtrack_preload)
