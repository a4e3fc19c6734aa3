#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "symbols/dwarf/reader.hpp"
#include "symbols/module_files.hpp"
#include "symbols/name.hpp"

namespace bt::symbols {

/// All that a module's files say of it, for a single lookup and for the indexer alike. Addresses here are virtual
/// addresses. One thread at a time. It holds no descriptor.
class DebugInfo {
 public:
  /// Null if no file is found. /usr/lib/debug is searched after `places`.
  static std::unique_ptr<DebugInfo> open(const Module& module, Places places, Problems& problems);

  /// `incomplete` says that the search had problems.
  DebugInfo(ModuleFiles files, bool incomplete, Problems& problems);

  /// That of the most detailed file.
  const Build& build() const { return build_; }
  /// The path from which `open` would find the same again.
  const std::string& entry_path() const { return (files_.binary ? files_.binary : files_.debug)->path(); }
  std::uint64_t dwarf_size() const { return dwarf_size_; }

  /// Null if there is none, or if it cannot be opened.
  dwarf::Reader* dwarf() { return dwarf_ ? &*dwarf_ : nullptr; }
  const SymbolTable& symbols(SymbolKind kind, Problems& problems);

  /// Valid as long as this object. Throws Error.
  Name name_of(Dwarf_Die function);

  void note_broken_dwarf(const Error& error, Problems& problems);
  /// The same, where the rest is still of use.
  void note_broken_unit(const Error& error, Problems& problems) const;
  static void note_missing_parts(const dwarf::Unit& unit, Problems& problems);
  /// Some of what was read so far was corrupt, and not merely missing.
  bool is_broken() const { return broken_; }

 private:
  ModuleFiles files_;
  Build build_;
  std::uint64_t dwarf_size_ = 0;
  bool broken_ = false;
  std::optional<dwarf::Reader> dwarf_;
  std::optional<SymbolTable> functions_;
  std::optional<SymbolTable> variables_;
  std::unordered_map<std::string_view, bool> demangles_;
};

}  // namespace bt::symbols
