#pragma once

#include <algorithm>
#include <cstddef>

#include "os/range.hpp"

namespace bt::track {

/// Blocks start at least this far apart, at multiples of 8.
inline constexpr std::size_t block_spacing = 32;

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
  bool is_glibc = false;

  /// What to ask for. glibc keeps blocks apart by itself. Other allocators pack them closer than the map can tell
  /// apart, and so that a pointer to the end of one would keep the next alive.
  std::size_t request_for(std::size_t size) const {
    return is_glibc ? size : std::max({size, size + 1, block_spacing});
  }
};

}  // namespace bt::track
