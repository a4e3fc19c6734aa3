#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "symbols/symbol_table.hpp"

namespace bt::symbols {

/// What a function or variable is called, before demangling. Debug files and indexes both give their names in this
/// form, so that they answer alike.
struct Name {
  std::string_view linkage;        ///< Empty if the file has none.
  std::string_view shown;          ///< What DWARF calls it, unless libiberty can demangle `linkage`.
  std::uint32_t scope_length = 0;  ///< Where `linkage` is empty, how much of `shown` is `a::b::`.

  static Name of(const Symbol& symbol);

  /// As in the source.
  std::string spelled(SymbolKind kind) const;
  /// A location that has only its names so far.
  Location location() const;

  /// The name of an outermost function, given the symbol that covers it. A mangled name needs none.
  Name improved_by(const Symbol* symbol) const;
};

}  // namespace bt::symbols
