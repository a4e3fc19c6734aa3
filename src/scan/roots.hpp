// A false leak is worse than a missed one. So all memory that the program may have written is a root, however it was
// mapped, unless it is known to be something else.
#pragma once

#include <span>

#include "os/mappings.hpp"
#include "os/range_set.hpp"
#include "scan/allocator_memory.hpp"
#include "scan/census.hpp"
#include "scan/thread.hpp"
#include "scan/thread_stacks.hpp"

namespace bt::scan {

/// What the runtime has learned about the address space as the program ran.
struct KnownMemory {
  ThreadStacks thread_stacks;
  AllocatorMemory allocator;
  ProgramMappings program_mappings;
  Range own_image;
  /// Roots whatever else they are: the arguments of threads that have yet to run, and what the program registered.
  SharedRanges registered;
  /// Mapped memory of which the program has said that it is a root no longer.
  SharedRanges disowned;
};

/// The address space at the time of a scan.
struct AddressSpace {
  os::Mappings mappings;
  os::RangeSet touched;
  os::Vector<Range> own;

  /// `mappings` is empty if /proc cannot be read.
  static AddressSpace read();
};

/// In order of how much they tell a reader: globals, thread-local storage, stacks, other mappings. Those in
/// `first` come before them all. With other threads stopped, and under a FaultGuard. The roots point into `threads` and
/// `space`.
os::Vector<Root> find_roots(std::span<const Thread> threads, const AddressSpace& space, const KnownMemory& known_memory,
                            const heap::Heap& heap, const BlockFinder& finder, Range first = {});

}  // namespace bt::scan
