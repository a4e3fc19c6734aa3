// From a sampled snapshot's exact counts to estimates for its stacks. docs/production.md has the method.
#pragma once

#include <vector>

#include "snapshot/snapshot.hpp"

namespace bt::report {

/// The leaks still add up to the same bytes and blocks. A reachable group may be left empty, as a link between others.
std::vector<snapshot::Group> estimate_groups(const snapshot::Snapshot& snapshot);

std::vector<snapshot::ProfiledSite> estimate_profile(const snapshot::Snapshot& snapshot);

}  // namespace bt::report
