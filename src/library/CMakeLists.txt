add_library(backtrack SHARED
  crash.cpp error.cpp crash_printer.cpp ledger.cpp mimalloc.cpp modules.cpp names.cpp print.cpp raw.cpp resolve.cpp
  results.cpp sentry.cpp shadow_stack.cpp trace.cpp tracking_allocator.cpp)
backtrack_defaults(backtrack)
target_link_libraries(backtrack PRIVATE bt_capture bt_report bt_track fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(backtrack PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${BACKTRACK_LIB_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Binding at once keeps the loader out of signal handlers. Its handlers and caches last, so it is never unloaded.
target_link_options(backtrack PRIVATE
  LINKER:--as-needed,--gc-sections,-Bsymbolic-functions,-z,now,-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(backtrack_instrumented STATIC hooks.cpp)
backtrack_defaults(backtrack_instrumented)
set_target_properties(backtrack_instrumented PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${BACKTRACK_LIB_DIR})
target_link_libraries(backtrack_instrumented PUBLIC backtrack)
# Before inlining, clang's hooks take the addresses of functions that libstdc++ never defines.
target_compile_options(backtrack_instrumented INTERFACE
  $<$<COMPILE_LANGUAGE:C,CXX>:-finstrument-functions>
  $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-finstrument-functions-after-inlining>)
# With link-time optimisation, the linker hears of the calls too late to look for the hooks.
target_link_options(backtrack_instrumented INTERFACE LINKER:-u,__cyg_profile_func_enter)

# nlohmann-json takes longer to optimise than an event will ever take to write.
set_source_files_properties(sentry.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
