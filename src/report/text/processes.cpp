#include "report/text/processes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/model/origin.hpp"
#include "report/printable.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

std::string_view program_of(const Process& process) {
  if (!process.executable.empty()) return name_as_run(process.executable, process.command);
  return process.command.empty() ? "(unknown program)" : file_name(process.command.front());
}

std::string pid_and_command(const Process& process) {
  constexpr std::size_t longest_command = 100;
  const std::string command = fmt::format("{}", fmt::join(process.command, " "));
  return fmt::format("pid {}: {}", process.pid,
                     clipped(command.empty() ? program_of(process) : command, longest_command));
}

std::string list_programs(const Report& report, std::span<const ProcessIndex> processes) {
  constexpr std::size_t most_programs = 5;
  std::set<std::string_view> seen;
  std::vector<std::string_view> first;
  for (const ProcessIndex index : processes) {
    const std::string_view program = program_of(report[index]);
    if (seen.insert(program).second && first.size() < most_programs) first.push_back(program);
  }
  const std::size_t rest = seen.size() - first.size();
  return fmt::format("{}{}", fmt::join(first, ", "), rest > 0 ? fmt::format(" and {} more", grouped(rest)) : "");
}

std::vector<ProcessIndex> processes_where(const Report& report, const auto& wanted) {
  std::vector<ProcessIndex> found;
  for (std::size_t i = 0; i < report.processes.size(); ++i) {
    if (wanted(report.processes[i])) found.push_back(static_cast<ProcessIndex>(i));
  }
  return found;
}

void write_reason(Page& page, const Report& report, std::span<const ProcessIndex> processes, bool full) {
  constexpr std::size_t most_named = 10;
  const Process& first = report[processes.front()];
  const std::string_view code = name(*first.unchecked);
  const std::string_view cause = explain(*first.unchecked).cause;
  page.paragraph();
  page.line({{"Not checked", Tone::warning}, {fmt::format(" ({}): ", code)}, {std::string(cause), Tone::strong}});
  const std::size_t named = full ? processes.size() : std::min(processes.size(), most_named);
  for (const ProcessIndex index : processes.first(named)) page.line({{"    " + pid_and_command(report[index])}});
  if (named < processes.size()) {
    page.line({{fmt::format("    ... and {} more: {} (--full names all)", grouped(processes.size() - named),
                            list_programs(report, processes.subspan(named))),
                Tone::faint}});
  }
  page.line({{"  " + remedy_for(report, first)}});
}

}  // namespace

const Process* sole_command(const Report& report) {
  const std::vector<Process>& all = report.processes;  // Commands come first.
  return !all.empty() && !all[0].descendant && (all.size() == 1 || all[1].descendant) ? all.data() : nullptr;
}

std::string name_processes(const Report& report, std::span<const ProcessIndex> processes) {
  if (processes.size() == 1) return pid_and_command(report[processes.front()]);
  return fmt::format("{}: {}", counted(processes.size(), "process"), list_programs(report, processes));
}

std::string remedy_for(const Report& report, const Process& unchecked) {
  const snapshot::Unchecked reason = unchecked.unchecked.value();
  const std::string_view remedy = explain(reason).remedy;
  // Allowing it would not help a run in which nothing was checked.
  return unchecked.excuse != Excuse::none || none_checked(report)
             ? fmt::format("{}.", remedy)
             : fmt::format("{}, or pass --allow-unchecked {}.", remedy, name(reason));
}

void write_unchecked(Page& page, const Report& report, bool full) {
  const bool nothing_checked = none_checked(report);
  std::map<std::pair<Excuse, snapshot::Unchecked>, std::vector<ProcessIndex>> by_reason;
  for (const ProcessIndex index : processes_where(report, [](const Process& process) { return process.unchecked; })) {
    const Process& process = report[index];
    if (process.excuse != Excuse::system_helper) by_reason[{process.excuse, *process.unchecked}].push_back(index);
  }
  for (const auto& [why, processes] : by_reason) {
    const auto [excuse, reason] = why;
    if (excuse == Excuse::none || nothing_checked || full) {
      write_reason(page, report, processes, full);
      continue;
    }
    page.paragraph();
    page.line({{fmt::format("Not checked ({}{}): {}", name(reason), excuse == Excuse::allowed ? ", allowed" : "",
                            name_processes(report, processes)),
                Tone::faint}});
  }
}

void write_helpers(Page& page, const Report& report) {
  const HelperFindings& findings = report.helpers;
  std::vector<std::string> amounts;
  if (findings.leaked.blocks > 0) amounts.push_back(in_words(findings.leaked) + " leaked");
  if (findings.bad_frees > 0) amounts.push_back(counted(findings.bad_frees, "bad free"));
  if (findings.heap_errors > 0) amounts.push_back(counted(findings.heap_errors, "heap error"));
  if (findings.resources > 0) amounts.push_back(counted(findings.resources, "resource") + " left");
  std::vector<std::string> parts;
  if (!amounts.empty()) {
    parts.push_back(fmt::format("{} ({})", fmt::join(amounts, " and "), list_programs(report, findings.processes)));
  }
  const std::vector<ProcessIndex> unchecked =
      processes_where(report, [](const Process& process) { return process.excuse == Excuse::system_helper; });
  if (!unchecked.empty()) {
    parts.push_back(fmt::format("{} not checked ({})", grouped(unchecked.size()), list_programs(report, unchecked)));
  }
  if (parts.empty()) return;
  page.line(
      {{fmt::format("System helpers, which count only with --strict: {}.", fmt::join(parts, "; ")), Tone::faint}});
}

}  // namespace bt::report
