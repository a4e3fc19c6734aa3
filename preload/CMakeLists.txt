add_library(backtrack_preload SHARED
  api.cpp backing.cpp bad_frees.cpp children.cpp choices.cpp confinement.cpp dlopen.cpp environment.cpp examination.cpp
  exit.cpp fatal_signals.cpp journal.cpp live.cpp lsan.cpp lsan_hooks.cpp malloc.cpp mmap.cpp new_delete.cpp
  new_program.cpp process.cpp raw_report.cpp reporter.cpp runtime.cpp scanning_copy.cpp settings.cpp threads.cpp verdicts.cpp)
backtrack_defaults(backtrack_preload)
backtrack_in_malloc(backtrack_preload)
target_include_directories(backtrack_preload PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(backtrack_preload PRIVATE bt_scan bt_options)
# It needs glibc alone: depending on libstdc++ would keep a program's plugins from loading a newer one. Binding at once
# keeps the loader, and its large stack frames, out of malloc.
set_target_properties(backtrack_preload PROPERTIES LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${BACKTRACK_LIB_DIR})
target_link_options(backtrack_preload PRIVATE
  LINKER:--as-needed,--gc-sections,--exclude-libs,ALL,-z,defs,-z,now,-z,nodelete,-z,noseparate-code)
install(TARGETS backtrack_preload EXPORT backtrack LIBRARY DESTINATION lib)
