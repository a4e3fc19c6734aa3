backtrack_part(run
  SOURCES collect.cpp environment.cpp executable.cpp processes.cpp replay.cpp run_directory.cpp
          supervisor.cpp live_process.cpp snapshot_request.cpp
  USES bt_posix bt_options bt_snapshot)
