# backtrack_gate([BASELINE file] [SUPPRESSIONS file...] [JUNIT file] [SARIF file] [EXCLUDE regex]
#                [RUN_OPTIONS option...] [REPORT_OPTIONS option...])
#
# Runs every test of this directory and of those below it under backtrack, and adds the test `backtrack.gate`, which
# comes last and fails on the findings of them all. With BASELINE, the target `backtrack-baseline` writes that file from
# the last run of ctest. docs/ci.md has the details.
include_guard(GLOBAL)

function(_backtrack_quote result)
  set(words "")
  foreach(word IN LISTS ARGN)
    string(APPEND words " [=====[${word}]=====]")
  endforeach()
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

function(backtrack_gate)
  cmake_parse_arguments(PARSE_ARGV 0 gate "" "BASELINE;JUNIT;SARIF;EXCLUDE" "SUPPRESSIONS;RUN_OPTIONS;REPORT_OPTIONS")
  if(gate_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "backtrack_gate does not know '${gate_UNPARSED_ARGUMENTS}'")
  endif()
  get_property(first_caller GLOBAL PROPERTY BACKTRACK_GATE_DIRECTORY)
  if(first_caller)
    message(FATAL_ERROR "A build has one gate, and ${first_caller} has called backtrack_gate already")
  endif()
  set_property(GLOBAL PROPERTY BACKTRACK_GATE_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")

  if(TARGET backtrack_cli)
    get_target_property(directory backtrack_cli RUNTIME_OUTPUT_DIRECTORY)
    set(program "${directory}/backtrack")
  else()
    find_program(BACKTRACK_EXECUTABLE backtrack HINTS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../bin" REQUIRED)
    set(program "${BACKTRACK_EXECUTABLE}")
  endif()

  # A program that asks for a verdict while it runs needs the rules and the baseline too.
  set(rules "")
  foreach(file IN LISTS gate_SUPPRESSIONS)
    get_filename_component(file "${file}" ABSOLUTE)
    list(APPEND rules --suppressions "${file}")
  endforeach()
  set(files "")
  foreach(format JUNIT SARIF)
    if(gate_${format})
      get_filename_component(file "${gate_${format}}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
      string(TOLOWER "--${format}" option)
      list(APPEND files ${option} "${file}")
    endif()
  endforeach()

  set(snapshots "${CMAKE_CURRENT_BINARY_DIR}/backtrack-snapshots")
  set(report "${program}" report ${rules} ${gate_REPORT_OPTIONS} "${snapshots}")
  set(baseline "")
  if(gate_BASELINE)
    get_filename_component(baseline "${gate_BASELINE}" ABSOLUTE)
    add_custom_target(backtrack-baseline COMMAND ${report} --write-baseline "${baseline}"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  endif()

  _backtrack_quote(run "${program}" run --record-only --snapshot-dir "${snapshots}" ${rules} ${gate_RUN_OPTIONS})
  _backtrack_quote(report ${report} ${files})
  set(script "${CMAKE_CURRENT_BINARY_DIR}/backtrack-gate.cmake")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/BacktrackGateTests.cmake.in" "${script}" @ONLY)
  # It has to come before the scripts that add tests, such as gtest_discover_tests's.
  get_property(others DIRECTORY PROPERTY TEST_INCLUDE_FILES)
  set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "${script}" ${others})
endfunction()
