# The libraries that backtrack is built with.

find_package(PkgConfig REQUIRED)
find_library(BACKTRACK_LIBIBERTY iberty REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(utf8cpp REQUIRED)
pkg_check_modules(network REQUIRED IMPORTED_TARGET cpp-httplib hiredis)
pkg_check_modules(symbol_readers REQUIRED IMPORTED_TARGET libdw libelf libisal liblzma libzstd)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
