find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(utf8cpp REQUIRED)

backtrack_part(report
  SOURCES
    # From snapshots to a report.
    build.cpp catalogue.cpp ids.cpp merge.cpp notes.cpp sightings.cpp
    # What the writers share.
    bad_free_words.cpp folding.cpp names.cpp origin.cpp printable.cpp source_lines.cpp words.cpp
    # The writers.
    json.cpp
    page.cpp text.cpp text_findings.cpp text_processes.cpp text_stacks.cpp
  USES bt_snapshot bt_symbols fmt::fmt)
target_link_libraries(bt_report PRIVATE nlohmann_json::nlohmann_json utf8cpp)
