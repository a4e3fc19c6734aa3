add_library(backtrack_preload SHARED
  api.cpp attached.cpp close.cpp confinement.cpp dlopen.cpp exec.cpp exit.cpp libc_malloc.cpp lsan.cpp malloc.cpp
  malloc_statistics.cpp mmap.cpp new_delete.cpp open.cpp signals.cpp threads.cpp unwind_tables.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  target_sources(backtrack_preload PRIVATE waits.cpp)
endif()
backtrack_defaults(backtrack_preload)
backtrack_in_malloc(backtrack_preload)
target_include_directories(backtrack_preload PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(backtrack_preload PRIVATE bt_runtime)
# It needs glibc alone: depending on libstdc++ would keep a program's plugins from loading a newer one. Binding at once
# keeps the loader, and its large stack frames, out of malloc.
set_target_properties(backtrack_preload PROPERTIES LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${BACKTRACK_LIB_DIR})
target_link_options(backtrack_preload PRIVATE
  LINKER:--as-needed,--gc-sections,--exclude-libs,ALL,-z,defs,-z,now,-z,nodelete,-z,noseparate-code
  LINKER:--entry,bt_errand_entry)
install(TARGETS backtrack_preload EXPORT backtrack LIBRARY DESTINATION lib)
