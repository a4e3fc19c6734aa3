# The files of page/ become lists of string constants, since a compiler may limit the length of each.
function(read_page_files variable)
  set(constants "")
  foreach(name IN LISTS ARGN)
    file(READ page/${name} text)
    string(APPEND constants "R\"embedded(${text})embedded\",")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${constants}" PARENT_SCOPE)
endfunction()
read_page_files(page_markup page.html)
read_page_files(page_styles base.css records.css graphs.css)
# A script stands before those that need it as they load.
read_page_files(page_scripts
  report.js dom.js amounts.js view.js search.js theme.js
  stacks.js access.js record.js findings.js lists.js totals.js summary.js
  plot.js timeline.js memory.js
  tree.js flame.js owners.js measures.js explorer.js
  search_box.js main.js)
configure_file(page_files.hpp.in generated/viewers/page_files.hpp @ONLY)

backtrack_part(viewers
  SOURCES folded.cpp html.cpp pprof.cpp samples.cpp
    html/functions.cpp html/page_data.cpp html/process_data.cpp html/record_data.cpp html/tables.cpp
  USES bt_growth bt_report)
target_include_directories(bt_viewers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(bt_viewers PRIVATE PkgConfig::isal nlohmann_json::nlohmann_json)
# nlohmann-json takes longer to optimise than it will ever run.
target_compile_options(bt_viewers PRIVATE -O1)
