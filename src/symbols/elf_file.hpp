#pragma once

#include <gelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/mapping.hpp"
#include "symbols/object_file.hpp"

namespace bt::symbols {

/// A little-endian ELF file whose sections all lie within it. Errors carry the bare cause, without the path.
class ElfFile final : public ObjectFile {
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

  std::uint32_t crc() const;
  std::optional<DebugLink> debug_link() const;
  std::optional<SupplementLink> supplement_link() const;

  bool has_section(std::string_view name) const { return find(name) != nullptr; }

  CodeRanges code_ranges() const override;
  std::unique_ptr<dwarf::Image> dwarf_image() const override;
  std::uint64_t dwarf_size() const override { return stored(".debug_info").size; }
  void close_descriptor() override { file_.close_descriptor(); }

  /// From .symtab, .dynsym and MiniDebugInfo.
  void collect_symbols(SymbolKind kind, std::vector<Symbol>& symbols) override;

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
  void read_build();
  const Section* find(std::string_view name) const;
  dwarf::StoredSection stored(std::string_view name) const;
  Elf* mini_debug_info();

  MappedFile file_;
  Handle elf_;
  std::vector<Section> sections_;
  std::string mini_image_;
  Handle mini_elf_{nullptr, elf_end};
};

}  // namespace bt::symbols
