backtrack_part(symbolize SOURCES crash_report.cpp ips_report.cpp lookups.cpp raw_trace.cpp rewriter.cpp sampled_frame.cpp
  USES bt_report bt_symbols nlohmann_json::nlohmann_json)
