#include "growth/series.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "growth/history.hpp"
#include "report/build/superseded.hpp"
#include "report/model/sorting.hpp"

namespace bt::growth {
namespace {

using snapshot::Snapshot;

/// Empty if the file has none, or no stack or root lies in it.
std::string build_of_program(const Snapshot& snapshot) {
  const auto module = std::ranges::find(snapshot.modules, snapshot.process.executable, &snapshot::Module::path);
  return module != snapshot.modules.end() ? module->build_id : "";
}

/// The report of `latest`, with the change over `series`, which ends at the same moment.
report::Report build_with_change(std::span<const Snapshot> series, std::span<const Snapshot> latest,
                                 symbols::Resolver& resolver, report::Settings settings, bool is_subject) {
  settings.name_reachable = settings.whole_profile = true;
  History history;
  for (const Snapshot& earlier : series.first(series.size() - 1)) {
    history.remember(report::build({&earlier, 1}, resolver, settings), earlier.process.time);
  }
  report::Report report = report::build(latest, resolver, settings);
  report::Change change = history.add(report, series.back().process.time);
  change.is_subject = is_subject;
  report.change = std::make_shared<const report::Change>(std::move(change));
  return report;
}

}  // namespace

std::optional<std::string> difference_of_programs(const Snapshot& first, const Snapshot& second) {
  const std::string first_build = build_of_program(first);
  const std::string second_build = build_of_program(second);
  if (!first_build.empty() && first_build == second_build) return std::nullopt;
  if (first.process.executable != second.process.executable) {
    return fmt::format("different programs, {} and {}", first.process.executable, second.process.executable);
  }
  if (first_build.empty() || second_build.empty()) return std::nullopt;
  return fmt::format("different builds of {}, {:.12} and {:.12}", first.process.executable, first_build, second_build);
}

bool of_same_process(const Snapshot& first, const Snapshot& second) {
  return report::process_key(first) == report::process_key(second);
}

report::Report build_diff(std::span<const Snapshot> series, symbols::Resolver& resolver,
                          const report::Settings& settings) {
  report::Report report = build_with_change(series, series.last(1), resolver, settings, true);
  const snapshot::Process& first = series.front().process;
  const snapshot::Process& last = series.back().process;
  if ((first.sample_interval == 0) != (last.sample_interval == 0))
    throw std::runtime_error("only one of the snapshots was sampled, so their stacks cannot be compared");
  if (!of_same_process(series.front(), series.back())) {
    report.notes.push_back(
        {"other-process", fmt::format("The snapshots are of different processes, {} and {}.", first.pid, last.pid)});
  } else if (first.time > last.time) {
    report.notes.push_back({"backwards", "The first snapshot is the later one, so what shows as growth was freed."});
  }
  return report;
}

bool is_timeline(std::span<const Snapshot> snapshots) {
  const auto comparable = [](const Snapshot& one) { return one.has_census() && one.totals.reachable_listed; };
  return snapshots.size() > 1 && std::ranges::all_of(snapshots, comparable) &&
         report::without_superseded(snapshots).size() == 1;
}

report::Report build_timeline(std::span<const Snapshot> snapshots, symbols::Resolver& resolver,
                              const report::Settings& settings) {
  std::vector<Snapshot> series(snapshots.begin(), snapshots.end());
  report::sort_stably(series, [](const Snapshot& snapshot) { return snapshot.process.time; });
  return build_with_change(series, series, resolver, settings, false);
}

}  // namespace bt::growth
