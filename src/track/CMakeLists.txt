backtrack_part(track IN_MALLOC
  SOURCES byte_sampler.cpp error_log.cpp profile.cpp site_table.cpp snapshot_builder.cpp tracker.cpp
  USES bt_heap)
