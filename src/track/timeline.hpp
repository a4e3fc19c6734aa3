#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "os/system_call.hpp"

namespace bt::track {

/// The heap's greatest size in each of a row of equal intervals. When the row is full, the intervals double.
class Timeline {
 public:
  static constexpr std::size_t most_intervals = 256;

  constexpr Timeline() = default;
  explicit Timeline(os::Nanoseconds start) : start_(start), interval_(os::millisecond / 4), count_(1) {}

  /// The heap has been as it last was until `now`.
  void add(os::Nanoseconds now, std::uint64_t size) {
    while (start_ + count_ * interval_ <= now) {
      if (count_ == most_intervals) halve();
      sizes_[count_++] = last_size_;
    }
    sizes_[count_ - 1] = std::max(sizes_[count_ - 1], size);
    last_size_ = size;
  }

  os::Nanoseconds interval() const { return interval_; }
  std::span<const std::uint64_t> sizes() const { return std::span(sizes_).first(count_); }

 private:
  void halve() {
    count_ /= 2;
    interval_ *= 2;
    for (std::size_t i = 0; i < count_; ++i) sizes_[i] = std::max(sizes_[2 * i], sizes_[2 * i + 1]);
  }

  os::Nanoseconds start_ = 0;
  os::Nanoseconds interval_ = 0;
  std::size_t count_ = 0;
  std::uint64_t last_size_ = 0;
  std::array<std::uint64_t, most_intervals> sizes_{};
};

}  // namespace bt::track
