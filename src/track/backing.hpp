#pragma once

#include <cstddef>

#include "os/range.hpp"

namespace bt::track {

/// The allocator that really serves the memory.
struct Backing {
  void* (*malloc)(std::size_t size) = nullptr;
  void* (*calloc)(std::size_t count, std::size_t size) = nullptr;
  void* (*realloc)(void* block, std::size_t size) = nullptr;
  void* (*memalign)(std::size_t alignment, std::size_t size) = nullptr;
  void* (*aligned_alloc)(std::size_t alignment, std::size_t size) = nullptr;
  int (*posix_memalign)(void** block, std::size_t alignment, std::size_t size) = nullptr;
  void (*free)(void* block) = nullptr;
  std::size_t (*usable_size)(void* block) = nullptr;  ///< Null if it cannot say.
  /// Smaller requests are rounded up to this, to keep blocks as far apart as the map needs.
  std::size_t smallest_request = 0;
  bool is_glibc = false;
};

/// Whether glibc mapped a block on its own, in which case it began as fresh pages.
inline bool is_mapped_chunk(os::Address block) {
  return (*os::pointer_to<std::size_t>(block - sizeof(std::size_t)) & 2) != 0;
}

}  // namespace bt::track
