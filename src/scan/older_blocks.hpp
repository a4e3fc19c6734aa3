#pragma once

#include "heap/heap.hpp"
#include "scan/roots.hpp"

namespace bt::scan {

/// For a process that was attached to. Gives entries of `older_site` to the blocks of glibc's whose allocation was not
/// seen, so that a scan can pass through them, and takes the entries of blocks whose free was not.
///
/// With other threads stopped, and under a FaultGuard. It is meant for a copy of the process: the entries take memory.
void reconcile_with_allocator(heap::Heap& heap, track::SiteId older_site, const AddressSpace& space,
                              const KnownMemory& known_memory);

}  // namespace bt::scan
