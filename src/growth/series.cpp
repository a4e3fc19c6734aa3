#include "growth/series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "growth/history.hpp"
#include "report/model/sorting.hpp"
#include "report/words.hpp"

namespace bt::growth {
namespace {

using snapshot::Snapshot;

/// Empty if the file has none, or no stack or root lies in it.
std::string build_of_program(const Snapshot& snapshot) {
  const auto module = std::ranges::find(snapshot.modules, snapshot.process.executable, &snapshot::Module::path);
  return module != snapshot.modules.end() ? module->build_id : "";
}

auto process_key(const Snapshot& snapshot) {
  const snapshot::Process& process = snapshot.process;
  return std::tuple(process.pid_namespace, process.pid, std::string_view(process.executable));
}

bool is_live(const Snapshot& snapshot) { return snapshot.process.event == snapshot::Event::live; }

report::Report build_with_reachable(std::span<const Snapshot> snapshots, symbols::Resolver& resolver,
                                    report::Settings settings) {
  const bool listed = std::exchange(settings.reachable, true);
  report::Report report = report::build(snapshots, resolver, settings);
  if (!listed) report.unlisted_reachable = *std::exchange(report.reachable, std::nullopt);
  return report;
}

report::Report build_with_change(std::span<const Snapshot> series, symbols::Resolver& resolver,
                                 const report::Settings& settings, bool is_subject) {
  History history;
  for (const Snapshot& earlier : series.first(series.size() - 1)) {
    history.remember(build_with_reachable({&earlier, 1}, resolver, settings), earlier.process.time);
  }
  report::Report report = build_with_reachable(series.last(1), resolver, settings);
  report::Change change = history.add(report, series.back().process.time);
  change.is_subject = is_subject;
  report.change = std::make_shared<const report::Change>(std::move(change));
  return report;
}

std::vector<Snapshot> without_superseded(std::span<const Snapshot> snapshots) {
  std::map<decltype(process_key(snapshots[0])), const Snapshot*> latest;
  for (const Snapshot& snapshot : snapshots) {
    const Snapshot*& known = latest[process_key(snapshot)];
    if (known == nullptr || known->process.time <= snapshot.process.time) known = &snapshot;
  }
  std::vector<Snapshot> kept;
  std::ranges::copy_if(snapshots, std::back_inserter(kept), [&](const Snapshot& snapshot) {
    return !is_live(snapshot) || latest[process_key(snapshot)] == &snapshot;
  });
  return kept;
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
  return process_key(first) == process_key(second);
}

report::Report build_diff(std::span<const Snapshot> series, symbols::Resolver& resolver,
                          const report::Settings& settings) {
  report::Report report = build_with_change(series, resolver, settings, true);
  const snapshot::Process& first = series.front().process;
  const snapshot::Process& last = series.back().process;
  if (!of_same_process(series.front(), series.back())) {
    report.notes.push_back(
        {"other-process", fmt::format("The snapshots are of different processes, {} and {}.", first.pid, last.pid)});
  } else if (first.time > last.time) {
    report.notes.push_back({"backwards", "The first snapshot is the later one, so what shows as growth was freed."});
  }
  return report;
}

report::Report build_latest(std::span<const Snapshot> snapshots, symbols::Resolver& resolver,
                            const report::Settings& settings, bool for_viewers) {
  const auto build = [&](std::span<const Snapshot> some) {
    return for_viewers ? build_with_reachable(some, resolver, settings) : report::build(some, resolver, settings);
  };
  if (snapshots.size() == 1 || std::ranges::none_of(snapshots, is_live)) return build(snapshots);

  const std::vector<Snapshot> latest = without_superseded(snapshots);
  const bool comparable = std::ranges::all_of(snapshots, [](const Snapshot& snapshot) {
    return !snapshot.process.unchecked && snapshot.totals.reachable_listed;
  });
  report::Report report;
  if (for_viewers && latest.size() == 1 && comparable) {
    std::vector<Snapshot> series(snapshots.begin(), snapshots.end());
    report::sort_stably(series, [](const Snapshot& snapshot) { return snapshot.process.time; });
    report = build_with_change(series, resolver, settings, false);
  } else {
    report = build(latest);
  }
  if (const std::size_t earlier = snapshots.size() - latest.size(); earlier > 0) {
    report.notes.push_back({"earlier-snapshots", fmt::format("Only the latest snapshot of each process counts, which "
                                                             "leaves out {}. `backtrack diff` says what grew.",
                                                             report::grouped(earlier))});
  }
  return report;
}

}  // namespace bt::growth
