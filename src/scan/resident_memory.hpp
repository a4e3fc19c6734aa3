#pragma once

#include "os/proc.hpp"
#include "scan/roots.hpp"
#include "snapshot/records.hpp"

namespace bt::scan {

using ResidentMemory = snapshot::BasicMemory<snapshot::Borrowed>;

/// Shares out `sizes` by where the process's pages lie, but for the allocator's name. `sizes` are the process's own,
/// since a forked copy has none of its files' pages. With other threads stopped, and under a FaultGuard.
ResidentMemory account_for(const os::ResidentSizes& sizes, const AddressSpace& space, const KnownMemory& known_memory,
                           const heap::Heap& heap);

}  // namespace bt::scan
