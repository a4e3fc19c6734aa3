# build.cpp makes a report, and text.cpp prints one. The folders of the same names hold their stages.
backtrack_part(report
  SOURCES build.cpp line_reader.cpp printable.cpp text.cpp words.cpp
    model/crashes.cpp model/folding.cpp model/function_names.cpp model/holders.cpp model/ids.cpp model/origin.cpp
    model/source_lines.cpp
    suppressions/lsan_keys.cpp suppressions/rule_matcher.cpp suppressions/rule_writer.cpp suppressions/rules.cpp
    suppressions/valgrind_names.cpp
    baseline/apply.cpp baseline/call_path.cpp baseline/file.cpp baseline/match.cpp baseline/older_names.cpp
    baseline/renames.cpp
    build/apply_rules.cpp build/estimates.cpp build/merge.cpp build/notes.cpp build/perf_map.cpp
    build/private_operators.cpp build/profile.cpp build/raw_findings.cpp build/stack_symbolizer.cpp
    text/error_words.cpp text/findings.cpp text/memory.cpp text/page.cpp text/processes.cpp text/stack_rows.cpp
    text/suppressed.cpp
    formats/finding_summary.cpp formats/json.cpp formats/junit.cpp formats/memcheck_log.cpp formats/sarif.cpp
  USES bt_options bt_snapshot bt_symbols fmt::fmt)
target_link_libraries(bt_report PRIVATE nlohmann_json::nlohmann_json utf8cpp)
target_compile_definitions(bt_report PRIVATE BACKTRACK_VERSION="${PROJECT_VERSION}")
