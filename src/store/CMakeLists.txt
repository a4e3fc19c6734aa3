backtrack_part(store SOURCES debuginfod.cpp directory_store.cpp find_builds.cpp layered_source.cpp store.cpp
  USES bt_index bt_run ${CMAKE_DL_LIBS})
