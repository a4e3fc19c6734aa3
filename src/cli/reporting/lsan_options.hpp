// What LSAN_OPTIONS means for a command's status and text. backtrack's own options come before it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/model/report.hpp"
#include "report/suppressions/lsan_keys.hpp"

namespace bt::cli {

/// Those of our own environment. Throws if they could not be followed for `command`.
report::LsanKeys checked_lsan_keys(const snapshot::Process& command);

/// The name of the output that `log_path` stands for, unless that is standard error.
std::optional<std::string> lsan_log(const report::LsanKeys& keys, const snapshot::Process& process);

/// The first `exitcode` that is not 0 among the processes with findings; `fallback` stands for one that set none.
int lsan_status(const report::LsanKeys& common, std::span<const snapshot::Snapshot> snapshots,
                const report::Report& report, int fallback);

/// One flag for each of the report's processes.
std::vector<bool> processes_with_findings(const report::Report& report);

}  // namespace bt::cli
