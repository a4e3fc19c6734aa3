#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "os/arena.hpp"

namespace bt::os {

/// A list that only grows, and whose items never move. One thread at a time adds, under a lock; any thread may read
/// without it, as may a scan or a forked child that comes upon an addition half made.
template <class T>
class StableList {
 public:
  /// Null if there is no room.
  T* add(const T& item, Arena& arena) {
    const std::uint32_t index = size_.load(std::memory_order_relaxed);
    const auto [chunk, place] = locate(index);
    if (chunks_[chunk] == nullptr) chunks_[chunk] = arena.make<T>(first_chunk << chunk);
    if (chunks_[chunk] == nullptr) return nullptr;
    chunks_[chunk][place] = item;
    size_.store(index + 1, std::memory_order_release);
    return &chunks_[chunk][place];
  }

  T& operator[](std::uint32_t index) const {
    BT_ASSERT(index < size());
    const auto [chunk, place] = locate(index);
    return chunks_[chunk][place];
  }

  std::uint32_t size() const { return size_.load(std::memory_order_acquire); }

  void for_each(auto&& visit) const {
    for (std::uint32_t index = 0, end = size(); index < end; ++index) visit((*this)[index]);
  }

 private:
  /// Each chunk is twice as long as the one before.
  static constexpr std::size_t first_chunk = 16;

  static std::array<std::size_t, 2> locate(std::uint32_t index) {
    const std::size_t shifted = index + first_chunk;
    const std::size_t chunk_size = std::bit_floor(shifted);
    return {static_cast<std::size_t>(std::countr_zero(chunk_size / first_chunk)), shifted - chunk_size};
  }

  std::array<T*, 29> chunks_{};
  std::atomic<std::uint32_t> size_ = 0;
};

}  // namespace bt::os
