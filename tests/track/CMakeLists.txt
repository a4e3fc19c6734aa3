backtrack_test(track SANITIZE THREADS SOURCES free_check_test.cpp site_table_test.cpp timeline_test.cpp
  tracker_test.cpp USES bt_track)
