backtrack_part(scan IN_MALLOC
  SOURCES allocator_memory.cpp census.cpp covered_memory.cpp forest.cpp older_blocks.cpp program_mappings.cpp
          resident_memory.cpp resume_call.cpp roots.cpp scan.cpp stopped_threads.cpp thread_stacks.cpp
  USES bt_track)
