find_package(Threads REQUIRED)

backtrack_part(symbols SOURCES file_source.cpp resolver.cpp USES Threads::Threads)
