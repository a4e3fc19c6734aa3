#include "heap/wrapped/block_index.hpp"

#include <algorithm>
#include <bit>

#include "os/cpu.hpp"
#include "os/page_size.hpp"

namespace bt::heap {

using os::Range;

BlockIndex::BlockIndex(const BlockMap& map) : map_(map) {
  map.for_each_large([&](const Block& block) { large_.push_back(block); });
  std::ranges::sort(large_, {}, &Block::address);
  const auto for_each_occupied = [&](auto&& visit) {
    map.for_each_short_region([&](Range range) { visit(range, short_blocks); });
    for (const Block& block : large_) visit(block.range(), large_blocks);
  };

  Range all{~Address{0}, 0};
  std::size_t region_count = 0;
  for_each_occupied([&](Range range, std::uint8_t /*tier*/) {
    all = {std::min(all.begin, range.begin), std::max(all.end, range.end)};
    region_count += range.size() / region_size + 1;
  });
  if (all.empty() || !regions_.resize(std::bit_ceil(std::clamp<std::size_t>(16 * region_count, 512, 1 << 22)))) return;
  lowest_ = all.begin;
  width_ = all.size();
  for_each_occupied([&](Range range, std::uint8_t tier) {
    const std::size_t first = range.begin / region_size;
    const std::size_t last = std::min(range.end / region_size, first + regions_.size());
    for (std::size_t region = first; region <= last; ++region) regions_[region & (regions_.size() - 1)] |= tier;
  });
}

const Block* BlockIndex::first_large_ending_after(Address address) const {
  const Block* found =
      std::ranges::partition_point(large_, [&](const Block& block) { return block.range().end <= address; });
  return found == large_.end() ? nullptr : found;
}

Block BlockIndex::large_around(Address address) const {
  const Block* found = first_large_ending_after(address);
  if (found == nullptr || address < found->address()) return {};
  return found->reloaded();
}

bool BlockIndex::occupies(Address page) const {
  const Range range{page, page + os::page_size()};
  if (regions_.empty()) return false;
  const std::uint8_t tiers = regions_[page / region_size & (regions_.size() - 1)];
  const Block* found = (tiers & large_blocks) != 0 ? first_large_ending_after(page) : nullptr;
  return (found != nullptr && found->address() < range.end) ||
         ((tiers & short_blocks) != 0 && map_.has_short_in(range));
}

}  // namespace bt::heap
