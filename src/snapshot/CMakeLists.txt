backtrack_part(snapshot SOURCES decode.cpp encode.cpp)
