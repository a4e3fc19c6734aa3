backtrack_part(options IN_MALLOC SOURCES parse.cpp)
