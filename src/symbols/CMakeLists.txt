find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(symbol_readers REQUIRED IMPORTED_TARGET libdw libelf libisal liblzma libzstd)
find_library(BACKTRACK_LIBIBERTY iberty REQUIRED)

backtrack_part(symbols
  SOURCES demangle.cpp elf_file.cpp file_source.cpp inflater.cpp mapping.cpp module_files.cpp resolver.cpp
          symbol_table.cpp dwarf/image.cpp dwarf/line_table.cpp dwarf/names.cpp dwarf/reader.cpp dwarf/unit.cpp
  USES PkgConfig::symbol_readers ${BACKTRACK_LIBIBERTY} fmt::fmt Threads::Threads)
