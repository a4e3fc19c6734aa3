#pragma once

#include <cstdint>

#include "os/mappings.hpp"
#include "os/range_set.hpp"

namespace bt::os {

/// The ways of asking the kernel, best first. Each falls back on the next.
enum class PageQuery : std::uint8_t {
  scan,       ///< PAGEMAP_SCAN, since Linux 6.7: one call, however much address space is reserved.
  pagemap,    ///< Reading /proc's pagemap: eight bytes for every page.
  residency,  ///< mincore. A process that has changed its user may not open its own pagemap.
  smaps,      ///< The resident size of each mapping. gVisor has no pagemap, and its mincore calls every page resident.
};

/// The pages that this process may have written, whatever their protection is now. Devices are left out, and so are
/// pages of files that it only read. Runtimes reserve terabytes that they never touch, so nothing else can be scanned.
RangeSet touched_pages(const Mappings& mappings, PageQuery first_choice = PageQuery::scan);

/// Those of `touched` that no other process has. They include all that a forked child has written, until it forks too.
/// Empty if the kernel does not say.
RangeSet unshared_pages(const RangeSet& touched);

/// If `mapping` is a readable, shared one of a file, the parts that are no holes, whether or not they are in memory.
RangeSet contents_of_shared_file(const Mapping& mapping);

}  // namespace bt::os
