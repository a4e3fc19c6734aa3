backtrack_part(runtime IN_MALLOC
  SOURCES attachment.cpp bypasses.cpp checks.cpp descriptors.cpp environment.cpp errors.cpp exit.cpp fatal_signals.cpp
          guard_faults.cpp journal.cpp leak_check.cpp live.cpp lsan_hooks.cpp new_program.cpp next_allocator.cpp
          optional_libraries.cpp process.cpp raw_report.cpp reporter.cpp runtime.cpp scanning_copy.cpp settings.cpp
          threads.cpp unjoined_threads.cpp
  USES bt_options bt_scan)
