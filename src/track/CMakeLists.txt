backtrack_part(track IN_MALLOC
  SOURCES bad_free_log.cpp block_map.cpp mimalloc.cpp quarantine.cpp site_table.cpp tracker.cpp
  USES bt_capture)
