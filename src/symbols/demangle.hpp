#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "symbols/symbol_table.hpp"

namespace bt::symbols {

/// Whether the name has the prefix of C++'s mangling, or of either of Rust's.
bool is_mangled(std::string_view name);

/// Drops what compilers append to the copies and parts of a function: `.cold`, `.isra.0`, `.llvm.123`.
std::string_view without_clone_suffix(std::string_view name);

/// A C++ or Rust name as in the source, without a function's return type or constraints, Rust's hash or a clone's
/// suffix. Nothing if it is not one, or has over 1,024 characters, past which libiberty refuses rather than risk the
/// stack. Thread-safe.
std::optional<std::string> demangle(std::string_view name, SymbolKind kind);

/// As binutils' tools print it: with the return type of a function template, and with a clone's suffix.
std::optional<std::string> demangle_in_full(std::string_view name);

}  // namespace bt::symbols
