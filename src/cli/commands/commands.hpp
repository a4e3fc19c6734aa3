#pragma once

#include <vector>

#include "cli/command_line/command.hpp"

namespace bt::cli {

Command run_command();
Command report_command();
Command snapshot_command();
Command diff_command();
Command watch_command();
Command attach_command();
Command detach_command();
Command symbolize_command();
Command addr2line_command();
Command atos_command();
Command symbols_command();
Command serve_command();  ///< Below `symbols`.

/// In the order of the help.
inline std::vector<Command> all_commands() {
  return {
      run_command(),    report_command(),    snapshot_command(),  diff_command(), watch_command(),   attach_command(),
      detach_command(), symbolize_command(), addr2line_command(), atos_command(), symbols_command(),
  };
}

}  // namespace bt::cli
