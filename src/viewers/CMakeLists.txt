find_package(nlohmann_json REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

# The page's markup, style and scripts become string constants. Scripts stand before those that use them.
function(read_page_files variable)
  set(joined "")
  foreach(name IN LISTS ARGN)
    file(READ page/${name} text)
    string(APPEND joined "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()
read_page_files(page_markup page.html)
read_page_files(page_style style.css)
read_page_files(page_script common.js tree.js flame.js owners.js timeline.js findings.js main.js)
configure_file(page_files.hpp.in generated/viewers/page_files.hpp @ONLY)

backtrack_part(viewers SOURCES folded.cpp html.cpp page_data.cpp pprof.cpp samples.cpp USES bt_report)
target_include_directories(bt_viewers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(bt_viewers PRIVATE PkgConfig::isal nlohmann_json::nlohmann_json)
# nlohmann-json takes longer to optimise than it will ever run.
set_source_files_properties(page_data.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
