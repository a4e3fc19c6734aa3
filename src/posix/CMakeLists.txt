backtrack_part(posix SOURCES descriptor.cpp files.cpp random_name.cpp spawn.cpp)
