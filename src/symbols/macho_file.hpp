#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/mapping.hpp"
#include "symbols/object_file.hpp"

namespace bt::symbols {

/// One architecture of a 64-bit Mach-O executable, library or dSYM, whose segments and tables all lie within it.
class MachOFile final : public ObjectFile {
 public:
  static bool has_magic(Bytes start);

  /// At least one. A fat file's 32-bit slices are left out.
  static std::vector<std::unique_ptr<MachOFile>> open_slices(const std::string& path);

  MachOFile(const std::string& path, std::shared_ptr<MappedFile> file, Bytes slice);

  CodeRanges code_ranges() const override;
  std::unique_ptr<dwarf::Image> dwarf_image() const override;
  std::uint64_t dwarf_size() const override { return dwarf_section(".debug_info").size(); }
  void close_descriptor() override { file_->close_descriptor(); }

  /// Mach-O's symbols have no size. Each ends at the next symbol, function start or section end.
  void collect_symbols(SymbolKind kind, std::vector<Symbol>& symbols) override;

 private:
  struct Section {
    std::string_view name;
    Range range;
    bool has_code = false;
    Bytes dwarf;  ///< The contents, if it is in the __DWARF segment.
  };

  void read_command(std::uint32_t kind, Cursor command);
  void read_segment(Cursor command);
  Bytes part(std::uint64_t offset, std::uint64_t size, std::string_view what) const;
  Bytes dwarf_section(std::string_view elf_name) const;
  std::vector<Address> function_starts() const;

  std::shared_ptr<MappedFile> file_;
  Bytes slice_;
  std::vector<Section> sections_;  ///< Symbols count them from 1.
  bool has_text_ = false;
  Bytes symbols_;
  Bytes strings_;
  Bytes function_starts_;
};

}  // namespace bt::symbols
