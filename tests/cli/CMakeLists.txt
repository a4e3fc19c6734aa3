backtrack_test(report_command SANITIZE SOURCES report_command_test.cpp usage_test.cpp USES bt_snapshot
  NEEDS backtrack_cli)
