// backtrack report: makes one report of snapshots that were kept.
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/io/output.hpp"
#include "cli/io/snapshot_files.hpp"
#include "cli/reporting/process_report.hpp"
#include "cli/reporting/reporter.hpp"

namespace bt::cli {
namespace {

int execute_report(const Invocation& invocation) {
  if (invocation.has("--for-process")) return report_for_process();
  if (invocation.operands.empty()) throw UsageError("a snapshot or a directory of snapshots is missing");

  const Reporter reporter(invocation.settings);
  const ReportFiles files(invocation.settings);
  const Output text = Output::standard(files.use_standard_output() ? STDERR_FILENO : STDOUT_FILENO);
  const std::vector<snapshot::Snapshot> snapshots = read_snapshots(invocation.operands);
  if (snapshots.empty()) {
    show_error("there is no .snapshot file in " + invocation.operands.front() + ", so nothing was checked");
    return status::incomplete;
  }

  reporter.require_what_was_asked(snapshots);
  const report::Report report = reporter.build(snapshots);
  const bool written = files.write(report, report.processes.front().pid);
  text.write(reporter.text(report, text.wants_colour()));
  if (!written) return status::failed;
  return report.is_adopted ? status::clean : status_of(report.verdict);
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .summary = "Make one report of the snapshots that --snapshot-dir kept",
          .operands = "SNAPSHOT_OR_DIR...",
          .scopes = {options::Scope::report},
          .flags = {{.names = "--for-process"}},
          .execute = execute_report};
}

}  // namespace bt::cli
