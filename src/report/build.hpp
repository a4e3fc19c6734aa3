// From snapshots to a report.
#pragma once

#include <span>
#include <vector>

#include "report/report.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::symbols {
class Resolver;
}

namespace bt::report {

struct Settings {
  bool reachable = false;  ///< List the blocks that are still reachable.
  bool strict = false;     ///< System helpers count too.
  /// Processes left unchecked for these reasons do not fail the run.
  std::vector<snapshot::Unchecked> allowed_unchecked;
  /// Fill `Report::suppressed`. The text only sums those findings up, so without another format they need no names.
  bool list_suppressed = true;
};

/// Merges one snapshot for each process, and judges the whole. The first that is not a descendant's is the command.
/// The resolver is asked only about stacks that the report lists, so a clean run costs it nothing.
Report build(std::span<const snapshot::Snapshot> snapshots, symbols::Resolver& resolver, const Settings& settings);

}  // namespace bt::report
