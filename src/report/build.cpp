#include "report/build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "report/baseline/apply.hpp"
#include "report/build/apply_rules.hpp"
#include "report/build/merge.hpp"
#include "report/build/notes.hpp"
#include "report/build/private_operators.hpp"
#include "report/model/ids.hpp"
#include "report/model/signals.hpp"

namespace bt::report {
namespace {

void make_findings(const SnapshotRefs& snapshots, symbols::Resolver& resolver, const Settings& settings,
                   Report& report) {
  StackSymbolizer symbolizer;
  RawFindings found;
  std::vector<const snapshot::Process*> processes;
  report.processes.reserve(snapshots.size());
  for (const bool descendants : {false, true}) {
    for (const snapshot::Snapshot& snapshot : snapshots) {
      if (snapshot.process.descendant != descendants) continue;
      gather(snapshot, settings, report, symbolizer, found);
      processes.push_back(&snapshot.process);
    }
  }

  report.stacks = symbolizer.resolve(resolver, report.notes);
  drop_private_operators(found.bad_frees, symbolizer, report.stacks);
  attribute_damage(found.heap_errors, symbolizer);
  excuse_runtimes(found.reachable, symbolizer);
  apply_rules(settings, processes, symbolizer, found, report);

  report.leaks = merge_leaks(found.leaks, symbolizer);
  report.bad_frees = merge_bad_frees(found.bad_frees, symbolizer, report.processes);
  report.heap_errors = merge_heap_errors(found.heap_errors, symbolizer, report.processes);
  report.resources = merge_resources(found.resources, symbolizer, report.stacks);
  report.fails_on_reachable = settings.fail_on_reachable;
  report.kept = merge_reachable(found.reachable, ReachablePart::kept, symbolizer);
  report.mappings = merge_reachable(found.reachable, ReachablePart::mappings, symbolizer);
  if (settings.needs_reachable())
    report.reachable = merge_reachable(found.reachable, ReachablePart::blocks, symbolizer);
  for (auto& [process, profile] : found.profiles)
    report.processes[static_cast<std::size_t>(process)].profile = merge_profile(std::move(profile), symbolizer);
  for (const auto& [process, stack] : found.crashes) {
    report.processes[static_cast<std::size_t>(process)].crash = symbolizer[stack];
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

void consult_baseline(const Settings& settings, Report& report) {
  if (settings.make_baseline)
    report.new_baseline = baseline_entries(report, settings.max_growth.has_value(), settings.baseline);
  if (settings.baseline) {
    apply_baseline(*settings.baseline, settings.max_growth, report);
  } else if (settings.make_baseline && !none_checked(report) &&
             (!settings.replaces_baseline || what_went_wrong(report).empty())) {
    report.is_adopted = true;
    for_each_finding(report, [](Record& record) {
      if (record.suppressed_by.empty()) record.suppressed_by = suppressed_by::baseline;
    });
  }
}

void set_aside_suppressed(Report& report) {
  report.suppressed = {take_suppressed(report.leaks), take_suppressed(report.bad_frees),
                       take_suppressed(report.heap_errors), take_suppressed(report.resources),
                       take_suppressed(report.kept)};
}

/// `gather` has already counted the exempt leaks, since those may not be listed.
void sum_up(Report& report) {
  for (const Leak& leak : report.suppressed.leaks) {
    if (leak.rule || leak.suppressed_by == suppressed_by::baseline) report.totals.suppressed += leak.total;
  }
  for (const Leak& leak : report.leaks) {
    report.totals.leaked += leak.total;
    for (std::size_t i = 0; i < leak.processes.size(); ++i) {
      report.processes[static_cast<std::size_t>(leak.processes[i])].leaked += leak.shares[i];
    }
  }
}

/// A library whose findings are all suppressed is often one that the user cannot rebuild.
void drop_needless_advice(Report& report) {
  const bool shows_stacks =
      report.verdict == Verdict::findings || report.reachable || report.new_baseline ||
      std::ranges::any_of(report.processes, [](const Process& one) { return one.crash || one.profile; });
  if (!shows_stacks) std::erase_if(report.notes, [](const Note& note) { return note.kind == "no-debug-info"; });
}

Verdict verdict_of(const Report& report) {
  if (count_findings(report) > 0) return Verdict::findings;
  return is_incomplete(report) ? Verdict::incomplete : Verdict::clean;
}

}  // namespace

std::string what_went_wrong(const Report& report) {
  // Of many commands, as in a test suite, some are meant to fail.
  const bool sole = std::ranges::count(report.processes, false, &Process::descendant) == 1;
  for (const Process& process : report.processes) {
    if (process.descendant) break;
    if (process.signal)
      return fmt::format("{} command was ended by {}", sole ? "the" : "a", signal_name(*process.signal));
    if (sole && process.exit_code.value_or(0) != 0) return fmt::format("the command exited {}", *process.exit_code);
  }
  return is_incomplete(report) ? "not every process was checked" : "";
}

Report build(std::span<const snapshot::Snapshot> snapshots, symbols::Resolver& resolver, const Settings& settings) {
  const SnapshotRefs latest = without_superseded(snapshots);
  Report report;
  report.notes = notes_on(latest, settings);
  make_findings(latest, resolver, settings, report);
  assign_ids(report);
  consult_baseline(settings, report);
  set_aside_suppressed(report);
  sum_up(report);
  report.verdict = verdict_of(report);
  drop_needless_advice(report);
  if (latest.size() < snapshots.size()) report.notes.push_back(note_on_superseded(snapshots.size() - latest.size()));
  if (report.reachable && !settings.reachable) report.unlisted_reachable = *std::exchange(report.reachable, {});
  return report;
}

}  // namespace bt::report
