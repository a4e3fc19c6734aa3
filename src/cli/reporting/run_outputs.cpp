#include "cli/reporting/run_outputs.hpp"

#include <unistd.h>

#include "cli/command_line/failure.hpp"
#include "cli/reporting/lsan_options.hpp"
#include "report/formats/formats.hpp"

namespace bt::cli {

RunOutputs::RunOutputs(const Settings& settings, const report::LsanKeys& lsan, const snapshot::Process& command)
    : settings_(settings),
      lsan_(lsan),
      reporter_(settings, Caching::in_background, lsan),
      keeper_(settings),
      files_(settings),
      log_file_(settings.text(options::Id::log_file)) {
  if (settings.has(options::Id::record_only)) {
    if (!settings.has(options::Id::snapshot_dir)) throw UsageError("--record-only needs --snapshot-dir");
    if (!files_.empty()) throw UsageError("--record-only makes no report; ask `backtrack report` for the files");
  } else if (const std::optional<std::string> log = lsan_log_of(command); log && !log_file_) {
    const Output trial(*log);
  }
}

int RunOutputs::write(std::span<const snapshot::Snapshot> snapshots) const {
  bool written = attempt([&] { keeper_.keep(snapshots); });
  if (settings_.has(options::Id::record_only)) return written ? status::clean : status::run_failed;

  const report::Report report = reporter_.build(snapshots);
  written &= files_.write(report, report.processes.front().pid);
  written &= write_text(snapshots, report);
  if (!written) return status::run_failed;
  if (report.verdict != report::Verdict::findings) return status_of(report.verdict);
  const auto for_findings = static_cast<int>(settings_.number(options::Id::exit_code));
  return settings_.has(options::Id::exit_code) ? for_findings : lsan_status(lsan_, snapshots, report, for_findings);
}

bool RunOutputs::write_text(std::span<const snapshot::Snapshot> snapshots, const report::Report& report) const {
  const auto write_to = [&](const Output& output) {
    output.write(reporter_.text(report, output.wants_colour()), report.processes.front().pid);
  };
  if (log_file_ && options::is_memcheck_log(*settings_.text(options::Id::log_file))) {
    return attempt([&] { log_file_->write(report::memcheck_log(report, reporter_.text(report, false))); });
  }
  if (log_file_) return attempt([&] { write_to(*log_file_); });

  bool written = write_lsan_logs(snapshots, report);
  // Scripts take the very existence of LeakSanitizer's log for a failure.
  const std::optional<std::string> log = lsan_log_of(snapshots.front().process);
  if (log && report.verdict == report::Verdict::findings) {
    if (attempt([&] { write_to(Output(*log)); })) return written;
    written = false;
  }
  // If nobody reads standard error any more, the status still tells the verdict.
  attempt([&] { write_to(Output::standard(STDERR_FILENO)); });
  return written;
}

/// A descendant that named a log of its own gets its own findings there too.
bool RunOutputs::write_lsan_logs(std::span<const snapshot::Snapshot> snapshots, const report::Report& report) const {
  const std::vector<bool> failing = processes_with_findings(report);
  const std::string commands_log = lsan_.with(snapshots.front().process.lsan_options).log_path;
  bool written = true;
  for (std::size_t i = 1; i < snapshots.size(); ++i) {
    const snapshot::Process& process = snapshots[i].process;
    const std::optional<std::string> log = lsan_log_of(process);
    if (!failing[i] || !log || lsan_.with(process.lsan_options).log_path == commands_log) continue;
    written &= attempt(
        [&] { Output(*log).write(reporter_.text(reporter_.build(snapshots.subspan(i, 1)), false), process.pid); });
  }
  return written;
}

std::optional<std::string> RunOutputs::lsan_log_of(const snapshot::Process& process) const {
  return lsan_log(lsan_.with(process.lsan_options), process);
}

}  // namespace bt::cli
