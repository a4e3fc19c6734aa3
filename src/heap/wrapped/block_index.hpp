#pragma once

#include <cstdint>

#include "heap/wrapped/block_map.hpp"
#include "os/vector.hpp"

namespace bt::heap {

/// Makes searches quick in a map that stands still.
class BlockIndex {
 public:
  explicit BlockIndex(const BlockMap& map);

  bool empty() const { return width_ == 0; }
  bool is_within(Address word) const { return word - lowest_ < width_; }

  /// The live block that has `word` inside it, or else one below 32 KiB that ends there.
  [[gnu::always_inline]] Block find_near(Address word) const {
    if (!is_within(word)) return {};
    const std::uint8_t tiers = regions_[word / region_size & (regions_.size() - 1)];
    if ((tiers & short_blocks) != 0) {
      if (const Block block = map_.find_short_near(word)) [[likely]]
        return block;
    }
    return (tiers & large_blocks) != 0 ? large_around(word) : Block{};
  }

  bool occupies(Address page) const;

 private:
  static constexpr std::size_t region_size = 64 << 10;
  static constexpr std::uint8_t short_blocks = 1;
  static constexpr std::uint8_t large_blocks = 2;

  const Block* first_large_ending_after(Address address) const;
  Block large_around(Address address) const;

  const BlockMap& map_;
  Address lowest_ = 0;
  std::size_t width_ = 0;
  /// Which sizes of block a region may hold. Regions that are far apart can share a byte.
  os::Vector<std::uint8_t> regions_;
  os::Vector<Block> large_;
};

}  // namespace bt::heap
