backtrack_part(posix SOURCES descriptor.cpp files.cpp)
