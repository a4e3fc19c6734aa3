backtrack_test(block_map SANITIZE THREADS
  SOURCES block_map_test.cpp judgement_test.cpp quarantine_test.cpp site_table_test.cpp USES bt_track)
