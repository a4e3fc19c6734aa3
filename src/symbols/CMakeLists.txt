backtrack_part(symbols
  SOURCES build.cpp debug_info.cpp demangle.cpp elf_file.cpp elf_search.cpp file_source.cpp inflater.cpp macho_file.cpp
          macho_search.cpp mapping.cpp name.cpp resolver.cpp swift.cpp symbol_table.cpp unconstrained.cpp
          dwarf/handle.cpp dwarf/image.cpp dwarf/line_table.cpp dwarf/names.cpp dwarf/reader.cpp dwarf/split_units.cpp
          dwarf/unit.cpp
  USES bt_posix PkgConfig::symbol_readers ${BACKTRACK_LIBIBERTY} fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

backtrack_part(index SOURCES index/index.cpp index/indexer.cpp index/pages.cpp index/slice.cpp index/writer.cpp
  USES bt_symbols)
