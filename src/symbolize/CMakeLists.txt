backtrack_part(symbolize SOURCES crash_report.cpp ips_report.cpp lookups.cpp raw_trace.cpp rewriter.cpp
  USES bt_report bt_symbols nlohmann_json::nlohmann_json)
