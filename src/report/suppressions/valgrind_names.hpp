// Where valgrind's name for a frame differs from ours. It goes by the symbol table for a function, and by DWARF's
// plain name for an inlined call.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/model/stacks.hpp"

namespace bt::report {

/// A constructor or destructor has a symbol for complete objects and one for bases, often at one address. These are
/// the names that `symbol` has with each other variant in place of its own, and without its constraints.
std::vector<std::string> variants_of(std::string_view symbol);

/// gcc 13 counts substitutions differently after a lambda that initialises a variable, and keeps the old name too.
bool is_abi_alias(std::string_view name, std::string_view symbol);

/// `symbol`, with wildcards where those two kinds of alias differ from it.
std::string glob_for_variants(std::string_view symbol);

/// Whether valgrind's name for this inlined call may match `glob`.
bool names_inlined(std::string_view glob, const Frame& frame);
/// A glob that does match it, with every compiler.
std::string glob_for_inlined(const Frame& frame);

/// Whether valgrind may show none of the calls that are inlined at `address`. It does not read those in a member of a
/// local class, such as a lambda, where gcc describes that inside its class.
bool may_lack_inlined_calls(const ReturnAddress& address);

}  // namespace bt::report
