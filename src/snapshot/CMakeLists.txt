backtrack_part(snapshot SOURCES file.cpp)
