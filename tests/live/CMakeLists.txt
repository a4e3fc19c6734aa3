find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

set(live_programs live_busy live_keeper live_sleeper)
foreach(target IN LISTS live_programs)
  string(REPLACE live_ "" name ${target})
  add_executable(${target} programs/${name}.c)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF OUTPUT_NAME ${name})
  target_compile_options(${target} PRIVATE -g -w -fno-builtin)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PRIVATE Threads::Threads)
endforeach()
target_compile_options(live_sleeper PRIVATE -fexceptions)
target_compile_options(live_keeper PRIVATE -O0)

backtrack_test(live
  SOURCES diff_command_test.cpp harmless_test.cpp real_programs_test.cpp snapshot_command_test.cpp
          watch_command_test.cpp
  USES bt_run nlohmann_json::nlohmann_json
  NEEDS backtrack_cli backtrack_preload ${live_programs})
