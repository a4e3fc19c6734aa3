# Read by find_package(backtrack). docs/packaging.md describes the targets.
include("${CMAKE_CURRENT_LIST_DIR}/backtrack-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/BacktrackGate.cmake")
