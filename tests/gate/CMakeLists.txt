find_package(nlohmann_json REQUIRED)

file(GLOB program_sources CONFIGURE_DEPENDS programs/* ../capture/generated_function.hpp ../support/*/cpu.h)
set(built ${CMAKE_CURRENT_BINARY_DIR}/built)
add_custom_command(OUTPUT ${built}/done
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs/build ${built} ${BACKTRACK_LIB_DIR}
  DEPENDS ${program_sources} COMMENT "Building the programs for the gate's tests" VERBATIM)
add_custom_target(gate_programs DEPENDS ${built}/done)
add_dependencies(gate_programs backtrack_preload)

backtrack_test(gate
  SOURCES baselines_test.cpp formats_test.cpp frames_test.cpp generated_program.cpp lsan_test.cpp
          runners_test.cpp valgrind_test.cpp
  USES nlohmann_json::nlohmann_json
  NEEDS backtrack_cli backtrack_preload gate_programs)
