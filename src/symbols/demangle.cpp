#include "symbols/demangle.hpp"

// Without this, libiberty declares a basename that clashes with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "symbols/unconstrained.hpp"

namespace bt::symbols {
namespace {

bool is_clone_marker(std::string_view word) {
  static constexpr auto markers = std::to_array<std::string_view>(
      {"cold", "constprop", "isra", "llvm", "localalias", "lto_priv", "part", "specialized", "__uniq"});
  const bool is_number = !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
  return is_number || std::ranges::find(markers, word) != markers.end();
}

std::optional<std::string> demangle_with(std::string_view name, int options) {
  if (!is_mangled(name)) return std::nullopt;
  const std::string mangled(name);
  options |= DMGL_PARAMS | DMGL_ANSI;
  // Rust goes first, because its legacy names are valid C++ names too.
  std::unique_ptr<char, decltype(&std::free)> text(rust_demangle(mangled.c_str(), options), std::free);
  if (!text) text.reset(cplus_demangle_v3(mangled.c_str(), options));
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

}  // namespace

bool is_mangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }

std::string_view without_clone_suffix(std::string_view name) {
  while (true) {
    const std::size_t dot = name.rfind('.');
    if (dot == std::string_view::npos || dot == 0 || !is_clone_marker(name.substr(dot + 1))) return name;
    name = name.substr(0, dot);
  }
}

std::optional<std::string> demangle(std::string_view name, SymbolKind kind) {
  // On a variable, DMGL_RET_DROP would take the return type from a function type among its template arguments.
  const int options = kind == SymbolKind::function ? DMGL_RET_DROP : 0;
  name = without_clone_suffix(name);
  std::optional<std::string> text = demangle_with(name, options);
  // A later libiberty prints some constraints. A function is to have one name everywhere.
  if (text && text->find(" requires ") == std::string::npos && text->find("[friend]") == std::string::npos) return text;
  const std::optional<std::string> plain = without_constraints(name);
  std::optional<std::string> plain_text = plain ? demangle_with(*plain, options) : std::nullopt;
  return plain_text ? plain_text : text;
}

std::optional<std::string> demangle_in_full(std::string_view name) { return demangle_with(name, 0); }

}  // namespace bt::symbols
