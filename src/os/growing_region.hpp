#pragma once

#include "os/range.hpp"

#include <optional>

namespace bt::os {

/// Zeroed memory that grows upward in place. It reserves no addresses ahead, since those would count against
/// `ulimit -v`, and so it can grow only while nobody else maps there.
class GrowingRegion {
 public:
  constexpr GrowingRegion() = default;
  GrowingRegion(const GrowingRegion&) = delete;
  ~GrowingRegion() { unmap(mapped_); }

  /// `begin` is a page's address.
  void place_at(Address begin) { mapped_ = {begin, begin}; }

  /// Maps at least `needed` bytes in all, and `wanted` if it has to map any and can.
  bool grow_to(std::size_t needed, std::size_t wanted);
  /// Makes a hole, and fills it again. Either may fail.
  static bool unmap(Range piece);
  static bool map(Range piece);

  Range mapped() const { return mapped_; }

 private:
  bool try_map_to(std::size_t size);

  Range mapped_;
};

/// Addresses that nothing is likely ever to use: terabytes below the libraries, and so as random as theirs. There are
/// four such ranges.
Range unused_addresses(std::size_t number);

/// The lower of `ulimit -v` and `ulimit -d`, in bytes.
std::optional<std::size_t> address_space_limit();

}  // namespace bt::os
