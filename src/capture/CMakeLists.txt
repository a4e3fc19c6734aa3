backtrack_part(capture IN_MALLOC
  SOURCES cursor.cpp eh_frame.cpp expression.cpp generated_code.cpp image.cpp libunwind.cpp module_list.cpp recorder.cpp
          rule_cache.cpp stack_memory.cpp stack_table.cpp walk.cpp
  USES bt_os)
