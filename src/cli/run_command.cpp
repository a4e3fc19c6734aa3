// backtrack run: checks a command and all that it starts.
#include <unistd.h>

#include <cerrno>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/reporting.hpp"
#include "cli/snapshot_files.hpp"
#include "run/collect.hpp"
#include "run/environment.hpp"
#include "run/run_directory.hpp"
#include "run/supervisor.hpp"

namespace bt::cli {
namespace {

struct CheckedRun {
  run::Ending ending;
  std::vector<snapshot::Snapshot> snapshots;
};

CheckedRun check_command(const std::vector<std::string>& command, const Settings& settings) {
  const std::filesystem::path preload = run::find_preload();
  const snapshot::Process announcement = run::announce(command);
  const std::string for_preload = settings.relative_to(announcement.directory).quoted();
  run::Supervisor supervisor;
  const run::RunDirectory directory;
  const run::Ending ending = supervisor.run(
      command, run::command_environment(directory.preloadable(preload), directory.journal_path(), for_preload));
  const run::Selection selection{.only = settings.texts(options::Id::only), .skip = settings.texts(options::Id::skip)};
  return {ending, run::collect(directory, announcement, ending, selection)};
}

/// Everything that a run writes. Making it finds what could not be written, before the program starts.
class RunOutputs {
 public:
  explicit RunOutputs(const Settings& settings)
      : reporter_(settings),
        keeper_(settings),
        files_(settings),
        log_file_(settings.text(options::Id::log_file)),
        findings_status_(static_cast<int>(settings.number(options::Id::exit_code))) {}

  /// Returns the status that is due if the command's own is 0.
  int write(const std::vector<snapshot::Snapshot>& snapshots) const {
    const std::uint32_t pid = snapshots.front().process.pid;
    bool written = attempt([&] { keeper_.keep(snapshots); });
    const report::Report report = reporter_.build(snapshots);
    written &= files_.write(report, pid);
    if (log_file_) {
      written &= attempt([&] { log_file_->write(reporter_.text(report, log_file_->wants_colour()), pid); });
    } else {
      // If nobody reads standard error any more, the status still tells the verdict.
      attempt([&] {
        const Output error = Output::standard(STDERR_FILENO);
        error.write(reporter_.text(report, error.wants_colour()));
      });
    }
    if (!written) return status::run_failed;
    return report.verdict == report::Verdict::findings ? findings_status_ : status_of(report.verdict);
  }

 private:
  Reporter reporter_;
  SnapshotKeeper keeper_;
  ReportFiles files_;
  std::optional<Output> log_file_;
  int findings_status_;
};

int execute_run(const Invocation& invocation) {
  if (invocation.operands.empty()) throw UsageError("the command to run is missing");
  Settings settings = Settings::from_environment();
  settings.add(invocation.settings);
  const RunOutputs outputs(settings);

  CheckedRun checked;
  try {
    checked = check_command(invocation.operands, settings);
  } catch (const run::StartError& error) {
    show_error(error.what());
    return error.code().value() == ENOENT ? status::not_found : status::cannot_execute;
  }

  int verdict_status = status::run_failed;
  attempt([&] { verdict_status = outputs.write(checked.snapshots); });
  if (checked.ending.by_ctrl_c) run::repeat_ctrl_c();
  return checked.ending.status() != 0 ? checked.ending.status() : verdict_status;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run a command, and report the leaks and bad frees of all its processes",
          .operands = "[--] COMMAND...",
          .scopes = {options::Scope::runtime, options::Scope::report},
          .wraps_program = true,
          .execute = execute_run};
}

}  // namespace bt::cli
