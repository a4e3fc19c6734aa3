#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bt::symbols {

/// A mangled C++ name without its `requires` clauses and the declarations of its template parameters, which gcc 14 and
/// clang 18 began to mangle, and which libiberty reads in part or not at all. A list of template arguments or of
/// parameters that refers back into what was removed is left out too. Nothing if there is nothing to remove, or if the
/// name is not well-formed.
std::optional<std::string> without_constraints(std::string_view mangled);

}  // namespace bt::symbols
