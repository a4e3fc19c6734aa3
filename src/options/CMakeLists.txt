backtrack_part(options IN_MALLOC SOURCES lsan.cpp parse.cpp selection.cpp USES bt_os)
