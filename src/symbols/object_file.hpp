#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symbols/build.hpp"
#include "symbols/dwarf/image.hpp"
#include "symbols/symbol_table.hpp"

namespace bt::symbols {

/// What ELF and Mach-O have in common. Addresses here are virtual addresses. Errors carry the bare cause.
class ObjectFile {
 public:
  virtual ~ObjectFile() = default;

  const Build& build() const { return build_; }
  const std::string& path() const { return build_.path; }
  const std::string& build_id() const { return build_.id; }
  bool has_dwarf() const { return build_.detail == Detail::lines; }

  virtual CodeRanges code_ranges() const = 0;

  /// Only before `close_descriptor`. The image must not outlive this file.
  virtual std::unique_ptr<dwarf::Image> dwarf_image() const = 0;
  /// Of .debug_info, once inflated.
  virtual std::uint64_t dwarf_size() const = 0;
  virtual void close_descriptor() = 0;

  /// Adds the symbols that it defines. The names are valid as long as this file.
  virtual void collect_symbols(SymbolKind kind, std::vector<Symbol>& symbols) = 0;

 protected:
  Build build_;
};

std::string to_hex(Bytes bytes);

}  // namespace bt::symbols
