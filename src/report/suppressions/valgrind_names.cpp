#include "report/suppressions/valgrind_names.hpp"

#include <optional>

#include "report/line_reader.hpp"
#include "report/model/function_names.hpp"
#include "report/suppressions/wildcard.hpp"
#include "symbols/demangle.hpp"
#include "symbols/unconstrained.hpp"

namespace bt::report {
namespace {

/// The places of the digits in `C1`, `CI2` or `D4`, and not in an identifier that holds the same letters: another
/// digit there leaves the demangled name as it is. `D0` also frees the object, and so is a function of its own.
std::vector<std::size_t> variant_digits(std::string_view symbol) {
  std::vector<std::size_t> places;
  for (std::size_t at = 1; (at = symbol.find_first_of("1245", at)) != std::string_view::npos; ++at) {
    const std::string_view before = symbol.substr(0, at);
    if (!before.ends_with('C') && !before.ends_with('D') && !before.ends_with("CI")) continue;
    std::string other(symbol);
    other[at] = symbol[at] == '1' ? '2' : '1';
    const std::optional<std::string> name = symbols::demangle(symbol, symbols::SymbolKind::function);
    if (name && name == symbols::demangle(other, symbols::SymbolKind::function)) places.push_back(at);
  }
  return places;
}

bool may_have_abi_alias(std::string_view symbol) { return symbol.find("MUl") != std::string_view::npos; }

/// `S*_` for each of `S_` to `SZZ_`.
std::string with_any_substitutions(std::string_view symbol) {
  std::string plain;
  for (std::size_t at = 0; at < symbol.size(); ++at) {
    plain += symbol[at];
    if (symbol[at] != 'S') continue;
    const std::size_t end = symbol.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", at + 1);
    if (end > at + 3 || symbol[end] != '_') continue;
    plain += '*';
    at = end - 1;
  }
  return plain;
}

/// Each compiler spells the type in its own way.
bool is_conversion(std::string_view name) {
  return name.starts_with("operator ") && !starts_with_any(name, {"operator new", "operator delete"});
}

/// gcc names it after its class, and the mangling after the base that it comes from.
bool is_inherited_constructor(const Frame& frame) {
  const std::vector<std::size_t> digits = variant_digits(frame.linkage_name);
  return !digits.empty() && frame.linkage_name[digits.back() - 1] == 'I';
}

/// Compilers spell template arguments in their own ways too, so they are not compared.
bool matches_own_name(std::string_view glob, std::string_view own) {
  if (!glob.starts_with("operator")) return matches_glob(glob.substr(0, glob.find('<')), own, true);
  if (is_conversion(glob) && is_conversion(own)) return true;
  const std::string_view arguments = glob.starts_with(own) ? trimmed(glob.substr(own.size())) : "";
  return matches_glob(glob, own, true) || (arguments.size() > 1 && arguments.starts_with('<'));
}

}  // namespace

std::vector<std::string> variants_of(std::string_view symbol) {
  std::vector<std::string> variants;
  for (const std::size_t at : variant_digits(symbol)) {
    const bool is_unified_destructor = symbol.substr(at - 1, 2) == "D4";
    for (const char digit : std::string_view(is_unified_destructor ? "01245" : "1245")) {
      if (digit != symbol[at]) variants.emplace_back(symbol)[at] = digit;
    }
  }
  if (std::optional<std::string> older = symbols::without_constraints(symbol)) variants.push_back(std::move(*older));
  return variants;
}

bool is_abi_alias(std::string_view name, std::string_view symbol) {
  return may_have_abi_alias(symbol) && with_any_substitutions(name) == with_any_substitutions(symbol);
}

std::string glob_for_variants(std::string_view symbol) {
  std::string glob(symbol);
  for (const std::size_t at : variant_digits(symbol)) glob[at] = '?';
  return may_have_abi_alias(symbol) ? with_any_substitutions(glob) : glob;
}

bool names_inlined(std::string_view glob, const Frame& frame) {
  if (glob == "UnknownInlinedFun") return true;
  const SourceName name = source_name(frame.function);
  if (name.own.starts_with('{')) return glob.starts_with('{');  // Rust's closures.
  return matches_own_name(glob, name.own) || (matches_own_name(glob, name.scope) && is_inherited_constructor(frame));
}

std::string glob_for_inlined(const Frame& frame) {
  const std::string_view own = source_name(frame.function).own;
  if (own.starts_with('{') || is_inherited_constructor(frame)) return "*";
  return std::string(is_conversion(own) ? "operator " : own) + '*';
}

bool may_lack_inlined_calls(const ReturnAddress& address) {
  const Frame& function = address.frames.back();
  return function.linkage_name.starts_with("_ZZ") || source_name(function.function).scope.starts_with("{lambda");
}

}  // namespace bt::report
