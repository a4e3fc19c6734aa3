#pragma once

#include <optional>
#include <span>

#include "cli/io/snapshot_files.hpp"
#include "cli/reporting/reporter.hpp"

namespace bt::cli {

/// Everything that a run writes. The constructor finds what could not be read or written, before the program starts.
class RunOutputs {
 public:
  RunOutputs(const Settings& settings, const report::LsanKeys& lsan, const snapshot::Process& command);

  /// Takes one snapshot for each process, the command's first. Returns the status that is due if the command's own is
  /// 0.
  int write(std::span<const snapshot::Snapshot> snapshots) const;

 private:
  bool write_text(std::span<const snapshot::Snapshot> snapshots, const report::Report& report) const;
  bool write_lsan_logs(std::span<const snapshot::Snapshot> snapshots, const report::Report& report) const;
  std::optional<std::string> lsan_log_of(const snapshot::Process& process) const;

  Settings settings_;
  report::LsanKeys lsan_;
  Reporter reporter_;
  SnapshotKeeper keeper_;
  ReportFiles files_;
  std::optional<Output> log_file_;
};

}  // namespace bt::cli
