#include "cli/reporting/lsan_options.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "options/lsan.hpp"
#include "report/line_reader.hpp"
#include "report/suppressions/rules.hpp"

namespace bt::cli {

report::LsanKeys checked_lsan_keys(const snapshot::Process& command) {
  const char* variable = std::getenv(std::string(options::lsan_variable).c_str());
  const os::Text text = options::with_lsan_includes(variable != nullptr ? variable : "",
                                                    {command.directory, command.executable, command.pid});
  // With a `%`, each process has a file of its own.
  if (const auto path = options::lsan_value(text, "include"); path && path->find('%') == std::string_view::npos) {
    throw report::InputError(fmt::format("{}: cannot include {}: it is not a readable file, or it includes itself",
                                         options::lsan_variable, *path));
  }
  report::LsanKeys keys = report::LsanKeys().with(text);
  if (!keys.problem.empty()) throw report::InputError(keys.problem);
  if (!keys.suppressions.empty()) {
    const std::string path = report::locate_suppressions(keys.suppressions, command);
    report::parse_rules(path, report::read_input(path));
  }
  return keys;
}

std::optional<std::string> lsan_log(const report::LsanKeys& keys, const snapshot::Process& process) {
  if (keys.log_path.empty() || keys.log_path == "stderr") return std::nullopt;
  if (keys.log_path == "stdout") return "-";
  return std::filesystem::path(process.directory) / (keys.log_path + ".%p");
}

int lsan_status(const report::LsanKeys& common, std::span<const snapshot::Snapshot> snapshots,
                const report::Report& report, int fallback) {
  const std::vector<bool> failing = processes_with_findings(report);
  for (std::size_t i = 0; i < snapshots.size(); ++i) {
    const int status = failing[i] ? common.with(snapshots[i].process.lsan_options).exit_code.value_or(fallback) : 0;
    if (status != 0) return status;
  }
  return 0;
}

std::vector<bool> processes_with_findings(const report::Report& report) {
  std::vector<bool> failing(report.processes.size());
  for_each_finding(report, [&](const report::Record& record) {
    for (const report::ProcessIndex index : record.processes) failing[static_cast<std::size_t>(index)] = true;
  });
  return failing;
}

}  // namespace bt::cli
