#pragma once

#include <string_view>
#include <vector>

#include "symbols/range_map.hpp"

namespace bt::symbols {

enum class SymbolKind { function, variable };

/// An entry of a linker's symbol table.
struct Symbol {
  Range range;
  const char* versioned_name = "";  ///< May end in `@VERSION`, or in `@@VERSION` for the default one.
  bool global = false;

  std::string_view name() const;
};

/// Symbols by address.
class SymbolTable {
 public:
  explicit SymbolTable(const std::vector<Symbol>& symbols);

  /// The innermost symbol that covers `address`, never merely the nearest; or null. Among aliases, the one that a
  /// programmer would write: `strdup`, and not `__strdup` or `__GI___strdup`.
  /// `until` is as for RangeMap.
  const Symbol* find(Address address, Address& until) const;
  const Symbol* find(Address address) const {
    Address until = no_address;
    return find(address, until);
  }

 private:
  RangeMap<Symbol> symbols_;
};

}  // namespace bt::symbols
