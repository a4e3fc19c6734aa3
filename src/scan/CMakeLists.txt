backtrack_part(scan IN_MALLOC
  SOURCES allocator_memory.cpp block_finder.cpp census.cpp covered_memory.cpp forest.cpp resume_call.cpp roots.cpp scan.cpp
          snapshot_builder.cpp stopped_threads.cpp thread_stacks.cpp
  USES bt_track)
