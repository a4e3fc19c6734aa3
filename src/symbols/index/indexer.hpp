#pragma once

#include <string>

#include "symbols/module_files.hpp"

namespace bt::symbols::index {

/// What to do with a file that is partly corrupt.
enum class IfBroken : std::uint8_t { refuse, keep_the_rest };

/// Finds the module's files as a lookup would, reads them whole, and returns an index that answers as they do. What
/// they lack, such as a .dwo file, becomes its warning. Throws Error, with the path.
std::string make_index(const Module& module, const Places& places, IfBroken if_broken = IfBroken::refuse);

}  // namespace bt::symbols::index
