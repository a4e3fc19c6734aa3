#include "symbols/symbol_table.hpp"

#include <tuple>
#include <utility>

namespace bt::symbols {
namespace {

/// Lower is better.
auto rank_of(const Symbol& symbol) {
  const std::string_view name = symbol.name();
  const std::string_view version = symbol.versioned_name + name.size();
  const bool superseded = !version.empty() && !version.starts_with("@@");
  return std::tuple(~symbol.range.low, !symbol.global, name.find_first_not_of('_'), superseded, name.size(), name);
}

}  // namespace

std::string_view Symbol::name() const {
  const std::string_view whole = versioned_name;
  return whole.substr(0, whole.find('@'));
}

SymbolTable::SymbolTable(const std::vector<Symbol>& symbols) {
  std::vector<RangeMap<Symbol>::Entry> entries;
  entries.reserve(symbols.size());
  for (const Symbol& symbol : symbols) entries.push_back({symbol.range, symbol});
  symbols_ = RangeMap<Symbol>(std::move(entries));
}

const Symbol* SymbolTable::find(Address address, Address& until) const {
  const auto* entry = symbols_.find_until(
      address, until, [](const Symbol& one, const Symbol& other) { return rank_of(one) < rank_of(other); });
  return entry ? &entry->value : nullptr;
}

}  // namespace bt::symbols
