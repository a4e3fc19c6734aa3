backtrack_part(growth SOURCES diff_text.cpp history.cpp series.cpp watch_table.cpp wording.cpp USES bt_report)
