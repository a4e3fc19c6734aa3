#pragma once

#include <memory>
#include <string>
#include <vector>

#include "symbols/source.hpp"

namespace bt::symbols {

class DebugInfo;

/// Answers straight from the files, reading only the units that are asked about.
std::unique_ptr<ModuleSymbols> file_symbols(std::unique_ptr<DebugInfo> info, LineRule rule);

/// Symbols from files on this machine: the module itself, and its separate debug file beside it, in `debug_dirs`
/// or in /usr/lib/debug. A file whose build id differs from the module's is never used.
std::unique_ptr<Source> file_source(std::vector<std::string> debug_dirs = {});

}  // namespace bt::symbols
