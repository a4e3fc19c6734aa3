#pragma once

#include <atomic>
#include <cstring>

#include "os/pages.hpp"

namespace bt::heap {

/// What the latest freed blocks held. A program that reads one finds its bytes again, and so goes on as it would have.
class FreedContents {
 public:
  constexpr FreedContents() = default;
  FreedContents(const FreedContents&) = delete;
  ~FreedContents() { os::deallocate(ring_, ring_size + most_saved); }
  void start() { ring_ = static_cast<std::byte*>(os::allocate(ring_size + most_saved)); }

  /// Returns the place to restore it from.
  std::uint64_t save(os::Range block) {
    const std::uint64_t place = end_.fetch_add(saved_size(block), std::memory_order_relaxed);
    if (ring_ != nullptr) std::memcpy(&ring_[place % ring_size], os::pointer_to(block.begin), saved_size(block));
    return place;
  }

  /// Unless later blocks have taken its place.
  void restore(os::Range block, std::uint64_t place) const {
    if (ring_ != nullptr && end_.load(std::memory_order_relaxed) - place <= ring_size)
      std::memcpy(os::pointer_to(block.begin), &ring_[place % ring_size], saved_size(block));
  }

 private:
  static constexpr std::size_t ring_size = 1 << 20;
  static constexpr std::size_t most_saved = 64 << 10;
  static std::size_t saved_size(os::Range block) { return std::min(block.size(), most_saved); }

  std::byte* ring_ = nullptr;  ///< A block that begins near its end runs on past it.
  std::atomic<std::uint64_t> end_ = 0;
};

}  // namespace bt::heap
