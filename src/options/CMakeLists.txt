backtrack_part(options IN_MALLOC SOURCES parse.cpp selection.cpp USES bt_os)
