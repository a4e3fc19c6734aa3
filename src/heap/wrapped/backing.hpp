#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "heap/checks.hpp"

namespace bt::heap {

/// Blocks start at least this far apart, at multiples of 8.
inline constexpr std::size_t block_spacing = 32;

/// After a wrapped block. glibc's own header comes next, and it would abort on finding that damaged.
constexpr std::size_t canary_size(std::size_t size) { return std::clamp<std::size_t>(size / 4, 16, longest_canary); }
/// What the backing allocator is asked for.
constexpr std::size_t request_for(std::size_t size) {
  return std::max({size, size + canary_size(size), block_spacing});
}

/// The allocator that really serves the memory of wrapped blocks.
struct Backing {
  void* (*malloc)(std::size_t size) = nullptr;
  void* (*calloc)(std::size_t count, std::size_t size) = nullptr;
  void* (*realloc)(void* block, std::size_t size) = nullptr;
  int (*posix_memalign)(void** block, std::size_t alignment, std::size_t size) = nullptr;
  void (*free)(void* block) = nullptr;
  std::size_t (*usable_size)(void* block) = nullptr;  ///< Null if it cannot say.
  bool is_glibc = false;
};

/// What a thread is doing in the backing allocator.
struct BackingCall {
  /// One other than glibc's is running, and may call back with blocks that are already on their way out.
  bool active = false;
  /// It is in realloc, where the block's contents may belong to no entry. A scan must not stop the thread there.
  std::atomic<bool> resizing = false;
  /// Called once, when that is over.
  std::atomic<void (*)()> after_resizing = nullptr;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local BackingCall backing_call;

}  // namespace bt::heap
