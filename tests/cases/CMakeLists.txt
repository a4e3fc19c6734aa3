# Programs that state their right answer in their header, and cases_test.cpp, which says how.

set(programs)
file(GLOB sources CONFIGURE_DEPENDS basic/* hostile/* stress/*)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM LAST_ONLY name)
  set(target case_${name})
  if(name MATCHES "\\.plugin")
    add_library(${target} MODULE ${source})
  else()
    add_executable(${target} ${source})
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" UNITY_BUILD OFF)
  list(APPEND programs ${target})

  file(STRINGS ${source} flags REGEX "^// build: ")
  string(REPLACE "// build: " "" flags "${flags}")
  separate_arguments(flags UNIX_COMMAND "-O2 -g -pthread -w ${flags}")
  target_compile_options(${target} PRIVATE ${flags})
  target_link_options(${target} PRIVATE ${flags})

  file(STRINGS ${source} steps REGEX "^// post-build: ")
  string(REPLACE "// post-build: " "" steps "${steps}")
  foreach(step IN LISTS steps)
    add_custom_command(TARGET ${target} POST_BUILD COMMAND env EXE=$<TARGET_FILE:${target}> sh -c "${step}" VERBATIM)
  endforeach()
endforeach()

find_package(nlohmann_json REQUIRED)
backtrack_test(cases SOURCES cases_test.cpp USES nlohmann_json::nlohmann_json
  NEEDS backtrack_cli backtrack_preload ${programs})
