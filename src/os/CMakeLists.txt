backtrack_part(os IN_MALLOC
  SOURCES arena.cpp fault_guard.cpp file.cpp mappings.cpp mutex.cpp pages.cpp proc.cpp resume_call.cpp sandbox.cpp 
          side_thread.cpp signals.cpp touched_pages.cpp x86_64/stack_switch.S)
