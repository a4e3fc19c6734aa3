#pragma once

#include <cstddef>
#include <cstdint>

#include "os/vector.hpp"
#include "track/block_map.hpp"

namespace bt::scan {

/// Says which block a word keeps alive, for a map that stands still. Most words are no pointers, or point elsewhere, so
/// it is built to say no quickly.
class BlockFinder {
 public:
  explicit BlockFinder(const track::BlockMap& map);

  bool has_blocks() const { return width_ != 0; }

  /// False for most words that are no pointers.
  bool is_within_heap(os::Address word) const { return word - lowest_ < width_; }

  /// A pointer into a block's interior keeps it alive. So does one to an empty block, or past an empty array's cookie.
  [[gnu::always_inline]] track::Block target_of(os::Address word) const {
    if (!is_within_heap(word)) return {};
    const std::uint8_t tiers = regions_[word / region_size & (regions_.size() - 1)];
    if ((tiers & modest) != 0) {
      const track::Block block = map_.find_modest_near(word);
      if (block && (word - block.address < block.size || ends_in_pointer(block))) [[likely]]
        return block;
    }
    return (tiers & large) != 0 ? large_around(word) : track::Block{};
  }

  /// Whether a block lies on the page that starts at `page`.
  bool occupies(os::Address page) const;

 private:
  static constexpr std::size_t region_size = 64 << 10;
  static constexpr std::uint8_t modest = 1;
  static constexpr std::uint8_t large = 2;

  static bool ends_in_pointer(const track::Block& block);
  const track::Block* first_large_ending_after(os::Address address) const;
  track::Block large_around(os::Address address) const;

  const track::BlockMap& map_;
  os::Address lowest_ = 0;
  std::size_t width_ = 0;
  /// Which kinds of block a region may hold. Regions that are far apart can share a byte.
  os::Vector<std::uint8_t> regions_;
  os::Vector<track::Block> large_;
};

}  // namespace bt::scan
