backtrack_part(posix SOURCES descriptor.cpp random_name.cpp)
