if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${CMAKE_SYSTEM_PROCESSOR})
  message(FATAL_ERROR " backtrack runs on x86_64 and aarch64, and not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

backtrack_part(os IN_MALLOC
  SOURCES arena.cpp assert.cpp fault_guard.cpp file.cpp growing_region.cpp mappings.cpp mutex.cpp pages.cpp proc.cpp
          resident_parts.cpp sandbox.cpp side_thread.cpp signals.cpp touched_pages.cpp
${CMAKE_SYSTEM_PROCESSOR}/errand.S ${CMAKE_SYSTEM_PROCESSOR}/stack_switch.S
          glibc/arenas.cpp glibc/assumptions.cpp glibc/chunks.cpp glibc/exports.cpp glibc/frames.cpp glibc/loader.cpp
          glibc/redirection.cpp glibc/streams.cpp glibc/threads.cpp)
