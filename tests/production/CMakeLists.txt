find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_executable(production_unprepared programs/unprepared.c)
add_executable(production_sampled programs/sampled.c)
add_executable(production_objects programs/objects.cpp)
add_library(production_plugin MODULE programs/plugin.c)
set(production_programs production_objects production_plugin production_sampled production_unprepared)
foreach(target IN LISTS production_programs)
  string(REPLACE production_ "" name ${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF OUTPUT_NAME ${name} PREFIX "")
  target_compile_options(${target} PRIVATE -O2 -g -w -fno-builtin -fno-optimize-sibling-calls)
  target_link_libraries(${target} PRIVATE Threads::Threads)
endforeach()

set_target_properties(production_unprepared PROPERTIES ENABLE_EXPORTS ON)
target_compile_options(production_unprepared PRIVATE -fexceptions)

backtrack_test(production
  SOURCES attach_test.cpp harmless_test.cpp refusal_test.cpp sample_test.cpp servers_test.cpp unattended_test.cpp
  USES bt_attach nlohmann_json::nlohmann_json
  NEEDS backtrack_cli backtrack_preload ${production_programs})
backtrack_test(estimates SANITIZE SOURCES estimates_test.cpp USES bt_report bt_track)
