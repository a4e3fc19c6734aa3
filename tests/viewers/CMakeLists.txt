find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Their faults are the point, so the compiler must neither warn of them nor optimise them away.
function(viewers_subject name)
  add_executable(viewers_${name} ${ARGN})
  set_target_properties(viewers_${name} PROPERTIES UNITY_BUILD OFF OUTPUT_NAME ${name})
  target_compile_options(viewers_${name} PRIVATE -O0 -g -w)
endfunction()
viewers_subject(thicket thicket.c)
viewers_subject(pool connection_pool_manager.cpp namesake.cpp)

# Debian has it only as source, in golang-github-google-pprof-dev.
set(go_cpu_x86_64 amd64)
set(go_cpu_aarch64 arm64)
add_custom_command(OUTPUT pprof VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=${CMAKE_CURRENT_BINARY_DIR}/go-cache
          GOARCH=${go_cpu_${CMAKE_SYSTEM_PROCESSOR}} go build -o pprof github.com/google/pprof)
add_custom_target(viewers_pprof ALL DEPENDS pprof)

add_test(NAME pprof COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/pprof_test.py)
set_tests_properties(pprof PROPERTIES ENVIRONMENT BACKTRACK_BUILD_DIR=${PROJECT_BINARY_DIR})

add_test(NAME page.reports COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/make_reports.py)
set_tests_properties(page.reports PROPERTIES FIXTURES_SETUP reports ENVIRONMENT BACKTRACK_BUILD_DIR=${PROJECT_BINARY_DIR})

function(page_test browser)
  list(TRANSFORM ARGN REPLACE ".+" "page_\\0_test" OUTPUT_VARIABLE modules)
  add_test(NAME page.${browser} COMMAND Python3::Interpreter -B -m unittest ${modules}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(page.${browser} PROPERTIES FIXTURES_REQUIRED reports LABELS browser
    ENVIRONMENT "BACKTRACK_BUILD_DIR=${PROJECT_BINARY_DIR};BACKTRACK_BROWSER=${browser}")
endfunction()
# What the page says is the same in any browser. How it is laid out and worked need not be.
page_test(chromium graphs layout links thicket verdict)
page_test(firefox graphs layout links)
