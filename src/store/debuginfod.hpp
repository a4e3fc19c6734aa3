#pragma once

#include <string>
#include <vector>

#include "symbols/module_files.hpp"

namespace bt::store {

/// `debug_dirs`, and then the servers of DEBUGINFOD_URLS if it is set.
symbols::Places places_with_debuginfod(std::vector<std::string> debug_dirs);

}  // namespace bt::store
