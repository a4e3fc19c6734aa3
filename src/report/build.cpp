#include "report/build.hpp"

#include <algorithm>
#include <iterator>

#include "report/ids.hpp"
#include "report/merge.hpp"
#include "report/notes.hpp"

namespace bt::report {
namespace {

void merge_findings(std::span<const snapshot::Snapshot> snapshots, symbols::Resolver& resolver,
                    const Settings& settings, Report& report) {
  Catalogue catalogue;
  Sightings sightings;
  report.processes.reserve(snapshots.size());
  for (const bool descendants : {false, true}) {
    for (const snapshot::Snapshot& snapshot : snapshots) {
      if (snapshot.process.descendant == descendants) gather(snapshot, settings, report, catalogue, sightings);
    }
  }

  report.stacks = catalogue.resolve(resolver, report.notes);

  report.leaks = merge_leaks(sightings.leaks, catalogue);
  report.bad_frees = merge_bad_frees(sightings.bad_frees, catalogue, report.processes);
  if (settings.reachable) report.reachable = merge_reachable(sightings.reachable, catalogue);
  for (const auto& [process, stack] : sightings.crashes) {
    report.processes[static_cast<std::size_t>(process)].crash = catalogue[stack];
  }
}

template <class Finding>
std::vector<Finding> take_suppressed(std::vector<Finding>& findings) {
  const auto is_suppressed = [](const Record& record) { return !record.suppressed_by.empty(); };
  std::vector<Finding> suppressed;
  std::ranges::copy_if(findings, std::back_inserter(suppressed), is_suppressed);
  std::erase_if(findings, is_suppressed);
  return suppressed;
}

/// A suppressed leak counts in `totals.suppressed` and nowhere else, which `gather` has seen to for those that it
/// could tell without names. Rules that match by name mark their records, and move their sums, just before this.
void set_aside_suppressed(Report& report) {
  report.suppressed = {take_suppressed(report.leaks), take_suppressed(report.bad_frees)};
}

Verdict judge(const Report& report) {
  if (!report.leaks.empty() || !report.bad_frees.empty()) return Verdict::findings;
  return none_checked(report) || std::ranges::any_of(report.processes, fails_unchecked) ? Verdict::incomplete
                                                                                        : Verdict::clean;
}

}  // namespace

Report build(std::span<const snapshot::Snapshot> snapshots, symbols::Resolver& resolver, const Settings& settings) {
  Report report;
  report.notes = notes_on(snapshots, settings);
  merge_findings(snapshots, resolver, settings, report);
  assign_ids(report);
  set_aside_suppressed(report);
  report.verdict = judge(report);
  return report;
}

}  // namespace bt::report
