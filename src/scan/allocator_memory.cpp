#include "scan/allocator_memory.hpp"

#include <unistd.h>

#include "os/glibc/arenas.hpp"
#include "os/glibc/assumptions.hpp"

namespace bt::scan {

void AllocatorMemory::list(const os::Mappings& mappings, const os::RangeSet& touched, bool uses_glibc,
                           os::Vector<os::Range>& ranges) const {
  const auto add = [&](os::Range range) { ranges.push_back(range); };
  add(image);
  const auto present_break = os::address_of(sbrk(0));
  taken_from_break.while_stopped().for_each_outside({first_break, present_break}, add);
  for (const os::Range range : mapped.while_stopped().all()) add(range);

  const bool found = os::glibc::list_arenas(libc_data, mappings, touched, ranges);
  os::glibc::verify(os::glibc::Assumption::arenas, found || !uses_glibc);
}

}  // namespace bt::scan
