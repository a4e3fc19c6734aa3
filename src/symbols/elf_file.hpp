#pragma once

#include <gelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/dwarf/image.hpp"
#include "symbols/mapping.hpp"
#include "symbols/range_map.hpp"
#include "symbols/symbol_table.hpp"

namespace bt::symbols {

/// A little-endian ELF file whose sections all lie within it. Errors carry the bare cause, without the path.
class ElfFile {
 public:
  /// The name of a separate debug file, and the CRC-32 of its contents.
  struct DebugLink {
    std::string_view name;
    std::uint32_t crc = 0;
  };

  /// The file into which dwz moved shared DWARF. A relative path starts at this file's directory.
  struct SupplementLink {
    std::string_view path;
    std::string build_id;
  };

  explicit ElfFile(std::string path);

  const std::string& path() const { return path_; }
  const std::string& build_id() const { return build_id_; }
  std::uint32_t crc() const;
  std::optional<DebugLink> debug_link() const;
  std::optional<SupplementLink> supplement_link() const;

  bool has_section(std::string_view name) const { return find(name) != nullptr; }
  bool has_dwarf() const { return has_section(".debug_info") || has_section(".zdebug_info"); }
  CodeRanges code_ranges() const;

  /// Only before `close_descriptor`. The image must not outlive this file.
  std::unique_ptr<dwarf::Image> dwarf_image() const;
  void close_descriptor() { file_.close_descriptor(); }

  /// Adds what .symtab, .dynsym and MiniDebugInfo define. The names are valid as long as this file.
  void collect_symbols(SymbolKind kind, std::vector<Symbol>& symbols);

 private:
  using Handle = std::unique_ptr<Elf, decltype(&elf_end)>;

  struct Section {
    std::string_view name;
    Elf_Scn* handle;
    GElf_Shdr header;
    Bytes bytes;  ///< Empty for a section that takes no room in the file.
  };

  static Handle parse(Bytes image);
  void read_sections();
  const Section* find(std::string_view name) const;
  dwarf::StoredSection stored(std::string_view name) const;
  Elf* mini_debug_info();

  std::string path_;
  MappedFile file_;
  Handle elf_;
  std::vector<Section> sections_;
  std::string build_id_;
  std::string mini_image_;
  Handle mini_elf_{nullptr, elf_end};
};

}  // namespace bt::symbols
