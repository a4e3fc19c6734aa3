backtrack_part(os IN_MALLOC
  SOURCES arena.cpp assert.cpp fault_guard.cpp file.cpp growing_region.cpp mappings.cpp mutex.cpp pages.cpp proc.cpp
          resident_parts.cpp sandbox.cpp side_thread.cpp signals.cpp touched_pages.cpp
          x86_64/errand.S x86_64/stack_switch.S
          glibc/arenas.cpp glibc/assumptions.cpp glibc/chunks.cpp glibc/exports.cpp glibc/frames.cpp glibc/loader.cpp
          glibc/redirection.cpp glibc/streams.cpp glibc/threads.cpp)
