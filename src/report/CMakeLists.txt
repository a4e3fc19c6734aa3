backtrack_part(report
  SOURCES
    # From snapshots to a report.
    build.cpp catalogue.cpp ids.cpp merge.cpp notes.cpp private_operators.cpp sightings.cpp
    # Suppressions.
    gate/lines.cpp gate/lsan_keys.cpp gate/rule_matcher.cpp gate/rule_writer.cpp gate/rules.cpp gate/suppression.cpp
    # Baselines.
    gate/baseline.cpp gate/known.cpp gate/likeness.cpp gate/trails.cpp
    # What the writers share.
    bad_free_words.cpp digests.cpp folding.cpp holders.cpp names.cpp origin.cpp printable.cpp source_lines.cpp
    words.cpp
    # The writers.
    json.cpp junit.cpp memcheck_log.cpp sarif.cpp
    page.cpp text.cpp text_findings.cpp text_gate.cpp text_processes.cpp text_stacks.cpp
  USES bt_options bt_snapshot bt_symbols fmt::fmt)
target_link_libraries(bt_report PRIVATE nlohmann_json::nlohmann_json utf8cpp)
target_compile_definitions(bt_report PRIVATE BACKTRACK_VERSION="${PROJECT_VERSION}")
