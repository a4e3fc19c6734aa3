#pragma once

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

#include "heap/heap.hpp"

namespace bt::test {

inline constexpr heap::Backing system_allocator{std::malloc,      std::calloc, std::realloc,
                                                ::posix_memalign, std::free,   ::malloc_usable_size};

/// Addresses that a sanitizer allows too. The kernel fills a gap from its top.
inline os::Range room_for_slabs() {
  constexpr std::size_t size = std::size_t{8} << 30;
  void* const gap = ::mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ::munmap(gap, size);
  const os::Address begin = os::align_up(os::address_of(gap), os::cpu::huge_page_size);
  return {begin, begin + size / 8};
}

}  // namespace bt::test
