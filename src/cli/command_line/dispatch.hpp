#pragma once

#include <string>
#include <vector>

#include "cli/command_line/command.hpp"

namespace bt::cli {

/// Finds the command that `words` name, parses them for it and executes it. Shows help or an error instead where that
/// is due, and returns the exit status.
int dispatch(const Command& root, std::vector<std::string> words);

}  // namespace bt::cli
