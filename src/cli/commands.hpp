#pragma once

#include <vector>

#include "cli/command.hpp"

namespace bt::cli {

Command run_command();
Command report_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
  return {
      run_command(),
      report_command(),
  };
}

}  // namespace bt::cli
