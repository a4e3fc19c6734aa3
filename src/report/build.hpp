// From snapshots to a report.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "report/baseline/file.hpp"
#include "report/model/report.hpp"
#include "report/suppressions/lsan_keys.hpp"
#include "report/suppressions/rules.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::symbols {
class Resolver;
}

namespace bt::report {

struct Settings {
  bool reachable = false;       ///< List the blocks that are still reachable.
  bool name_reachable = false;  ///< Symbolize them even if they are not listed, for a viewer or a diff.
  bool fail_on_reachable = false;
  bool whole_profile = false;  ///< Otherwise only the sites that are among the first by some measure are named.
  bool strict = false;         ///< System helpers count too.
  /// Processes left unchecked for these reasons do not fail the run.
  std::vector<snapshot::Unchecked> allowed_unchecked;
  /// List the findings of system helpers, and those that the program marked as ignored, in `Report::suppressed`. The
  /// text only sums them up, so without another format they need no names.
  bool list_suppressed = true;
  std::vector<RuleFile> suppressions;  ///< For every process. Each may bring more of its own.
  LsanKeys lsan;                       ///< For every process. Its own keys override these.
  std::optional<Baseline> baseline;
  std::optional<std::uint64_t> max_growth;  ///< Of a known leak's blocks, in percent.
  /// Fill `Report::new_baseline`. With no `baseline`, its findings count as known, if it is going to be written.
  bool make_baseline = false;
  bool replaces_baseline = false;  ///< Its file exists, and so is left alone if the run went wrong.

  bool needs_reachable() const { return reachable || name_reachable || fail_on_reachable; }
};

/// Why a run may lack findings that a good one would have, as in `the command exited 1`. Empty if nothing went wrong.
std::string what_went_wrong(const Report& report);

/// Merges the latest snapshot of each process, and gives the verdict. The first that is not a descendant's is the
/// command. The resolver is asked only about stacks that the report lists, so a clean run costs it nothing.
Report build(std::span<const snapshot::Snapshot> snapshots, symbols::Resolver& resolver, const Settings& settings);

}  // namespace bt::report
