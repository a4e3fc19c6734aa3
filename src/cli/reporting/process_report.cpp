#include "cli/reporting/process_report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "cli/command_line/failure.hpp"
#include "cli/io/snapshot_files.hpp"
#include "cli/reporting/lsan_options.hpp"
#include "cli/reporting/reporter.hpp"

namespace bt::cli {
namespace {

void write_process_text(const Reporter& reporter, const report::Report& report, const Settings& settings,
                        const snapshot::Process& process) {
  const auto write_to = [&](const Output& output) {
    output.write(reporter.text(report, output.wants_colour()), report.processes.front().pid);
  };
  // Several processes may share the log. If it cannot be written, the report is not lost.
  std::optional<std::string> log = settings.text(options::Id::log_file);
  if (!log && report.verdict == report::Verdict::findings) {
    log = lsan_log(report::LsanKeys().with(process.lsan_options), process);
  }
  if (log && attempt([&] { write_to(Output(*log, Output::Mode::append)); })) return;
  attempt([&] { write_to(Output::standard(STDERR_FILENO)); });
}

}  // namespace

int report_for_process() {
  std::signal(SIGPIPE, SIG_IGN);
  const std::vector<snapshot::Snapshot> snapshots = read_snapshots({"-"});
  const snapshot::Process& process = snapshots.front().process;
  const Settings settings = Settings::from_environment().relative_to(process.directory);
  if (settings.has(options::Id::record_only) && settings.has(options::Id::snapshot_dir) &&
      process.event != snapshot::Event::check && process.event != snapshot::Event::started) {
    SnapshotKeeper(settings).keep(snapshots);
    return status::clean;
  }
  // A process that outlived this one could become a child of the program.
  const Reporter reporter(settings, Caching::off);
  if (process.event == snapshot::Event::started) {
    // The program has yet to run, and only wants to know that its files are in order.
    const SnapshotKeeper keeper(settings);
    const ReportFiles files(settings, ReportFiles::Which::all);
    return status::clean;
  }
  const report::Report report = reporter.build(snapshots);

  if (process.event == snapshot::Event::check) {
    Output::standard(STDOUT_FILENO)
        .write(fmt::format("{}\n{}", report.totals.leaked.blocks + count_findings(report) - report.leaks.size(),
                           reporter.text(report, false)));
    return status_of(report.verdict);
  }

  const bool quiet = process.descendant && report.verdict == report::Verdict::clean;
  const auto which = quiet ? ReportFiles::Which::only_with_pid : ReportFiles::Which::all;
  attempt([&] { SnapshotKeeper(settings).keep(snapshots); });
  attempt([&] { ReportFiles(settings, which).write(report, process.pid); });
  if (!quiet) write_process_text(reporter, report, settings, process);
  return status_of(report.verdict);
}

}  // namespace bt::cli
