#pragma once

#include "report/build/raw_findings.hpp"

namespace bt::report {

/// A module with an operator new or delete of its own, as from a static libstdc++, serves it with malloc or free. The
/// runtime sees only those, and takes a block that crosses the module's border for a mismatch. This drops such.
void drop_private_operators(std::vector<BadFreeSighting>& sightings, const Catalogue& catalogue, const Stacks& stacks);

}  // namespace bt::report
