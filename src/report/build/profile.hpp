// From a snapshot's profile to a report's.
#pragma once

#include <vector>

#include "report/build/stack_symbolizer.hpp"

namespace bt::report {

struct RawProfile {
  Profile profile;  ///< But for its sites.
  std::vector<std::pair<PendingStack, snapshot::ProfiledSite>> sites;
};

/// A compiler has tens of thousands of sites, and naming them all takes longer than it ran. So unless the `whole` is
/// wanted, only the first 50 by each measure are.
RawProfile gather_profile(const snapshot::Snapshot& snapshot, bool whole, StackSymbolizer& symbolizer);

/// Merges the sites that name the same places.
Profile merge_profile(RawProfile raw, const StackSymbolizer& symbolizer);

}  // namespace bt::report
