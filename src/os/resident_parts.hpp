#pragma once

#include "os/mappings.hpp"
#include "os/range_set.hpp"

namespace bt::os {

/// Adds ranges that cover all the pages of a private mapping that are resident or swapped out, to within some
/// megabytes. It needs only /proc's smaps, and changes the mapping's protection for a moment, so other threads must be
/// stopped.
void add_resident_parts(RangeSet& parts, const Mapping& mapping);

}  // namespace bt::os
