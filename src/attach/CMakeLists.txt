backtrack_part(attach
  SOURCES attach.cpp errand.cpp filters.cpp images.cpp refusal.cpp remote_memory.cpp safe_point.cpp traced_thread.cpp
  USES bt_run PkgConfig::symbol_readers fmt::fmt)
