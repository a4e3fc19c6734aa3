// The runtime's own memory, straight from the kernel. Every piece is on a list, so that the scan can pass it over.
// All of this is safe in a signal handler.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "os/range.hpp"

namespace bt::os {

/// Zeroed pages, or null if there is no room.
void* map_pages(std::size_t size);
void unmap_pages(void* pages);

/// For pages that will all be written soon. The kernel may not oblige.
void prefer_huge_pages(void* pages, std::size_t size);

/// Zeroed memory that can be given back. Small pieces come from a static pool, since a short process would otherwise
/// spend more on mapping them than on anything else.
void* allocate(std::size_t size);
void deallocate(void* memory, std::size_t size);

/// How often the calling thread was refused memory. Containers drop what does not fit, so work that must be whole
/// compares this before and after.
std::size_t refusals();

struct OwnMapping {
  std::atomic<Address> begin;  ///< Zero in a free slot.
  std::atomic<Address> end;
  std::atomic<bool> unwanted;  ///< It goes when the KeepMapped does.
};
std::span<const OwnMapping> own_mappings();

/// While it lives, pages that the calling thread gives back stay mapped and on the list. So whatever the kernel says
/// about the address space meanwhile, the list at the end tells which parts of it were ours.
class KeepMapped {
 public:
  KeepMapped();
  KeepMapped(const KeepMapped&) = delete;
  ~KeepMapped();
};

}  // namespace bt::os
