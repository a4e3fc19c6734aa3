backtrack_part(growth SOURCES diff_text.cpp history.cpp series.cpp watch_table.cpp words.cpp USES bt_report)
