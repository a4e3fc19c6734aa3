#pragma once

#include <string>

#include "symbols/module_files.hpp"

namespace bt::symbols::index {

/// What to do with a file whose symbol table, or all of whose DWARF, is corrupt. One broken unit is only a warning.
enum class IfBroken : std::uint8_t { refuse, keep_the_rest };

/// Finds the module's files as a lookup would, reads them whole, and returns an index that answers as they do. What
/// they lack, such as a .dwo file, becomes its warning. Throws Error, with the path.
std::string make_index(const Module& module, const Places& places, IfBroken if_broken = IfBroken::refuse);

/// For a file that somebody else sent: it reads that file and no other, and calls it `name`, in errors too.
std::string make_index_alone(const Build& build, const std::string& name);

/// `message`, with `name` wherever it has `path`.
std::string with_name(std::string message, const std::string& path, const std::string& name);

}  // namespace bt::symbols::index
