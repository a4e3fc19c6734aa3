// backtrack attach and detach: start and stop tracking in a process that was not prepared.
#include "attach/attach.hpp"

#include "cli/commands/commands.hpp"
#include "cli/io/live_target.hpp"

namespace bt::cli {
namespace {

constexpr options::Option timeout{.name = "--timeout", .kind = options::Kind::number, .least = 1, .most = 3600};

Flag timeout_flag() {
  return {.names = std::string(timeout.name),
          .value_name = "SECONDS",
          .help = "How long to try, on a slow or busy machine (default: 5)"};
}

template <void (*Action)(const run::LiveProcess&, std::chrono::seconds)>
int execute_on_process(const Invocation& invocation) {
  constexpr std::chrono::milliseconds time_for_an_exec{100};
  const std::optional<std::uint64_t> seconds = flag_number(invocation, timeout);
  Action(run::LiveProcess::find(pid_operand(invocation), time_for_an_exec),
         seconds ? std::chrono::seconds(*seconds) : attach::usual_patience);
  return status::clean;
}

}  // namespace

Command attach_command() {
  return {.name = "attach",
          .summary = "Track what a running process allocates from now on, for snapshot and watch",
          .operands = "PID",
          .flags = {timeout_flag()},
          .execute = execute_on_process<attach::attach>};
}

Command detach_command() {
  return {.name = "detach",
          .summary = "Stop tracking a process that was attached to",
          .operands = "PID",
          .flags = {timeout_flag()},
          .execute = execute_on_process<attach::detach>};
}

}  // namespace bt::cli
