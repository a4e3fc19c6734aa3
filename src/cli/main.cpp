#include <fcntl.h>
#include <unistd.h>

#include <exception>

#include "cli/command_line/dispatch.hpp"
#include "cli/commands/commands.hpp"
#include "cli/io/output.hpp"

namespace bt::cli {
namespace {

/// Otherwise a file that we open could become our standard error. A checked program still finds them closed.
void occupy_closed_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

int show_version(const Invocation& invocation) {
  if (!invocation.has("--version")) throw UsageError("a command is missing");
  Output::standard(STDOUT_FILENO).write("backtrack " BACKTRACK_VERSION "\n");
  return status::clean;
}

/// Through a link named addr2line or atos, we are that command.
std::vector<std::string> words_of(std::vector<std::string> arguments) {
  if (arguments.empty()) return arguments;
  arguments[0].erase(0, arguments[0].rfind('/') + 1);
  if (arguments[0] != "addr2line" && arguments[0] != "atos") arguments.erase(arguments.begin());
  return arguments;
}

Command root_command() {
  return {.name = "backtrack",
          .summary = "Finds the leaks, bad frees and heap errors of programs as they ship, at nearly native speed.",
          .flags = {{.names = "--version", .help = "Show the version"}},
          .execute = show_version,
          .subcommands = all_commands()};
}

}  // namespace
}  // namespace bt::cli

int main(int argc, char** argv) {
  try {
    bt::cli::occupy_closed_standard_descriptors();
    return bt::cli::dispatch(bt::cli::root_command(), bt::cli::words_of({argv, argv + argc}));
  } catch (const std::exception& error) {
    bt::cli::show_error(error.what());
    return bt::cli::status::failed;
  }
}
