#pragma once

#include "os/mappings.hpp"
#include "os/range_set.hpp"
#include "scan/shared_ranges.hpp"

namespace bt::scan {

/// Which memory is the backing allocator's own. It is full of stale pointers, and none of them is a root.
struct AllocatorMemory {
  /// Where the program break was at the start. All that lies between there and the present break is the allocator's,
  /// but for what the program took itself.
  os::Address first_break = 0;
  SharedRanges taken_from_break;
  /// What an allocator other than glibc's has mapped. glibc's own calls cannot be seen, so its heaps are recognised.
  SharedRanges mapped;
  /// That allocator's image, if it is nothing but an allocator.
  os::Range image;
  /// The C library's writable data.
  os::Range libc_data;

  /// With other threads stopped, and under a FaultGuard. `uses_glibc` says that glibc's malloc is known to have run.
  void list(const os::Mappings& mappings, const os::RangeSet& touched, bool uses_glibc,
            os::Vector<os::Range>& ranges) const;
};

}  // namespace bt::scan
