#include "symbols/name.hpp"

#include "symbols/demangle.hpp"
#include "symbols/swift.hpp"

namespace bt::symbols {
namespace {

/// `Shop::Cart::add` as Swift writes it.
std::string with_dots(std::string_view qualified) {
  std::string name(qualified);
  for (std::size_t at = 0; (at = name.find("::", at)) != std::string::npos;) name.replace(at, 2, ".");
  return name;
}

std::string_view without_scope(std::string_view qualified) {
  const std::size_t last = qualified.rfind("::");
  return last == std::string_view::npos ? qualified : qualified.substr(last + 2);
}

}  // namespace

Name Name::of(const Symbol& symbol) { return {.linkage = without_clone_suffix(symbol.name())}; }

std::string Name::spelled(SymbolKind kind) const {
  if (is_swift(linkage)) return demangle_swift(linkage).value_or(with_dots(shown.empty() ? linkage : shown));
  return shown.empty() ? demangle(linkage, kind).value_or(std::string(linkage)) : std::string(shown);
}

Location Name::location() const {
  Location location{.function = spelled(SymbolKind::function),
                    .linkage_name = std::string(linkage.empty() ? shown : linkage),
                    .scope_length = scope_length};
  if (is_swift(linkage)) {
    location.swift_name = shown.empty() ? linkage : without_scope(shown);
    location.lacks_demangler = !has_swift_demangler();
  }
  return location;
}

Name Name::improved_by(const Symbol* symbol) const {
  if (!symbol || is_mangled(linkage)) return *this;
  const std::string_view known = shown.empty() ? linkage : shown;
  const std::string_view offered = symbol->name();
  // gcc and Swift's compiler give some functions no linkage name in DWARF.
  const bool is_offered_mangled = is_mangled(offered) || (linkage.empty() && is_swift(offered));
  // A C library defines a function under a reserved name, and exports it under the one that people know.
  const bool is_public_alias = !is_mangled(offered) && !is_swift(offered) && symbol->global && known.starts_with('_');
  if (known.empty() || is_public_alias) return of(*symbol);
  return is_offered_mangled || offered == known ? Name{of(*symbol).linkage, known} : *this;
}

}  // namespace bt::symbols
