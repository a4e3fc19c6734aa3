// backtrack snapshot: scans a running process, which then goes on.
#include "cli/commands/commands.hpp"
#include "cli/io/live_target.hpp"
#include "cli/io/output.hpp"
#include "snapshot/file.hpp"

namespace bt::cli {
namespace {

int execute_snapshot(const Invocation& invocation) {
  const pid_t pid = pid_operand(invocation);
  const std::string path = invocation.value("--output").value_or("");
  if (path.empty()) throw UsageError("-o FILE is missing");
  const Output output(path);
  const run::LiveProcess process = run::LiveProcess::find(pid);
  output.write(snapshot::encode(take_snapshot(process)), static_cast<std::uint32_t>(process.pid()));
  return status::clean;
}

}  // namespace

Command snapshot_command() {
  return {.name = "snapshot",
          .summary = "Scan a process that runs under backtrack, and let it go on",
          .operands = "PID -o FILE",
          .flags = {{.names = "-o,--output", .value_name = "FILE", .help = "Where the snapshot goes; %p is the pid"}},
          .execute = execute_snapshot};
}

}  // namespace bt::cli
