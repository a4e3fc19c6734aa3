#include "viewers/html/process_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <functional>

#include "report/model/crashes.hpp"
#include "report/model/signals.hpp"
#include "report/printable.hpp"
#include "report/text/memory.hpp"
#include "report/text/processes.hpp"
#include "report/words.hpp"

namespace bt::viewers::html {
namespace {

std::string state_of(const report::Process& process) {
  if (process.signal) return "was ended by " + report::signal_name(*process.signal);
  if (process.exit_code) return fmt::format("exited {}", *process.exit_code);
  return process.running ? "was running" : "ended";
}

/// Descendants fail, and die of SIGPIPE and SIGTERM, in the ordinary course of a script.
std::string_view ending_of(const report::Process& process, bool was_stopped) {
  if (!was_stopped && process.signal && report::is_fault(*process.signal)) return "crashed";
  return !process.descendant && (process.signal || process.exit_code.value_or(0) != 0) ? "failed" : "ordinary";
}

json unchecked_data(const report::Report& report, const report::Process& process) {
  constexpr std::array excuses{"", "allowed", "skipped", "system helper"};
  const snapshot::Unchecked reason = process.unchecked.value();
  return {{"reason", name(reason)},
          {"cause", report::explain(reason).cause},
          {"remedy", remedy_for(report, process)},
          {"excuse", excuses[static_cast<std::size_t>(process.excuse)]}};
}

json memory_data(const snapshot::Memory& memory) {
  // The line between these two has the parts.
  const std::vector<std::string> lines = report::describe_memory(memory, {});
  json data{{"resident", memory.resident()},
            {"heading", report::printable(lines.front())},
            {"advice", lines.size() > 2 ? report::printable(lines.back()) : ""}};
  for (const auto& [name, bytes] : report::memory_parts)
    data["parts"].push_back({{"name", name}, {"bytes", memory.*bytes}});
  return data;
}

/// A stack and an amount for each site that has any. The sites that are not listed are one, with no stack.
json sites_by(const report::Profile& profile, Tables& tables, const auto& amount_of) {
  json sites = json::array();
  const auto add = [&](std::optional<report::StackId> stack, const snapshot::Tally& tally) {
    const report::Amount amount = std::invoke(amount_of, tally);
    if (amount.blocks > 0) sites.push_back(json::array({tables.stack(stack), tables.amount_at(stack, amount)}));
  };
  for (const report::ProfiledSite& site : profile.sites) add(site.stack, site.tally);
  add(std::nullopt, profile.unlisted);
  return sites;
}

json profile_data(const report::Report& report, const report::Profile& profile, Tables& tables) {
  const auto temporary = [](const snapshot::Tally& tally) { return report::Amount{.blocks = tally.temporary}; };
  const auto meanwhile = [&](const report::Growth& site) {
    return json::array({tables.stack(site.blocks.stack), tables.amount_at(site.blocks.stack, site.growth)});
  };
  json data{{"peak", amount_data(profile.total.at_peak)},
            {"seconds", static_cast<double>(profile.timeline.interval) / 1e9},
            {"sizes", profile.timeline.sizes}};
  data["atPeak"] = sites_by(profile, tables, &snapshot::Tally::at_peak);
  data["temporary"] = sites_by(profile, tables, temporary);
  data["allocated"] = is_diff(report) ? list_of(report.change->allocations, meanwhile)
                                      : sites_by(profile, tables, &snapshot::Tally::allocated);
  return data;
}

json process_data(const report::Report& report, const report::Process& process, bool was_stopped, Tables& tables) {
  const std::string command = fmt::format("{}", fmt::join(process.command, " "));
  json data{{"pid", process.pid},
            {"command", report::printable(command.empty() ? process.executable : command)},
            {"isDescendant", process.descendant},
            {"state", state_of(process)},
            {"ending", ending_of(process, was_stopped)},
            {"leaked", amount_data(process.leaked)}};
  if (process.unchecked) data["unchecked"] = unchecked_data(report, process);
  if (process.memory) data["memory"] = memory_data(*process.memory);
  if (process.profile) data["profile"] = profile_data(report, *process.profile, tables);
  return data;
}

}  // namespace

json processes_data(const report::Report& report, Tables& tables) {
  const std::vector<bool> stopped = stopped_at_error(report);
  json processes = json::array();
  for (std::size_t i = 0; i < stopped.size(); ++i)
    processes.push_back(process_data(report, report.processes[i], stopped[i], tables));
  return processes;
}

}  // namespace bt::viewers::html
