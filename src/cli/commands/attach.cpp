// backtrack attach and detach: start and stop tracking in a process that was not prepared.
#include "attach/attach.hpp"

#include "cli/commands/commands.hpp"
#include "cli/io/live_target.hpp"

namespace bt::cli {
namespace {

template <void (*Action)(const run::LiveProcess&)>
int execute_on_process(const Invocation& invocation) {
  constexpr std::chrono::milliseconds time_for_an_exec{100};
  Action(run::LiveProcess::find(pid_operand(invocation), time_for_an_exec));
  return status::clean;
}

}  // namespace

Command attach_command() {
  return {.name = "attach",
          .summary = "Track what a running process allocates from now on, for snapshot and watch",
          .operands = "PID",
          .execute = execute_on_process<attach::attach>};
}

Command detach_command() {
  return {.name = "detach",
          .summary = "Stop tracking a process that was attached to",
          .operands = "PID",
          .execute = execute_on_process<attach::detach>};
}

}  // namespace bt::cli
