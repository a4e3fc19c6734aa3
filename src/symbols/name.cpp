#include "symbols/name.hpp"

#include "symbols/demangle.hpp"

namespace bt::symbols {

Name Name::of(const Symbol& symbol) { return {.linkage = without_clone_suffix(symbol.name())}; }

std::string Name::spelled(SymbolKind kind) const {
  return shown.empty() ? demangle(linkage, kind).value_or(std::string(linkage)) : std::string(shown);
}

Location Name::location() const {
  return {.function = spelled(SymbolKind::function),
          .linkage_name = std::string(linkage.empty() ? shown : linkage),
          .scope_length = scope_length};
}

Name Name::improved_by(const Symbol* symbol) const {
  if (!symbol || is_mangled(linkage)) return *this;
  const std::string_view known = shown.empty() ? linkage : shown;
  const std::string_view offered = symbol->name();
  const bool is_swift = offered.starts_with('$');
  // A C library defines a function under a reserved name, and exports it under the one that people know.
  const bool is_public_alias = !is_mangled(offered) && !is_swift && symbol->global && known.starts_with('_');
  if (known.empty() || is_public_alias) return of(*symbol);
  return is_mangled(offered) || offered == known ? Name{of(*symbol).linkage, known} : *this;
}

}  // namespace bt::symbols
