// One bug, one record: sightings with the same stacks are merged, in time that is linear in their number.
#pragma once

#include <span>
#include <vector>

#include "report/build/raw_findings.hpp"

namespace bt::report {

/// Largest first.
std::vector<Leak> merge_leaks(std::span<const LeakSighting> sightings, const Catalogue& catalogue);

/// In the order of their first sightings.
std::vector<BadFree> merge_bad_frees(std::span<const BadFreeSighting> sightings, const Catalogue& catalogue,
                                     std::span<const Process> processes);

/// Largest first.
std::vector<Reachable> merge_reachable(std::span<const ReachableSighting> sightings, const Catalogue& catalogue);

}  // namespace bt::report
