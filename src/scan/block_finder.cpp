#include "scan/block_finder.hpp"

#include <algorithm>
#include <bit>

#include "os/cpu.hpp"

namespace bt::scan {

using os::Address;
using os::Range;
using track::Block;

BlockFinder::BlockFinder(const track::BlockMap& map) : map_(map) {
  map.for_each_large([&](const Block& block) { large_.push_back(block); });
  std::ranges::sort(large_, {}, &Block::address);
  const auto for_each_occupied = [&](auto&& visit) {
    map.for_each_modest_region([&](Range range) { visit(range, modest); });
    for (const Block& block : large_) visit(block.range(), large);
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

/// Whether the one pointer to `block` may well be to its very end. `new T[0]` gives a cookie that holds the count, as
/// large as T's alignment, and returns what follows. A program's own operator new makes that a block from malloc.
bool BlockFinder::ends_in_pointer(const Block& block) {
  const bool may_be_cookie =
      block.size == sizeof(Address) || (block.entry[track::Entry::family] == snapshot::Family::new_array &&
                                        block.size > sizeof(Address) && std::has_single_bit(block.size));
  return block.size == 0 || (may_be_cookie && os::cpu::peek(block.range().end - sizeof(Address)) == 0);
}

const Block* BlockFinder::first_large_ending_after(Address address) const {
  const Block* found =
      std::ranges::partition_point(large_, [&](const Block& block) { return block.range().end <= address; });
  return found == large_.end() ? nullptr : found;
}

Block BlockFinder::large_around(Address address) const {
  const Block* found = first_large_ending_after(address);
  if (found == nullptr || address < found->address) return {};
  return {found->address, found->size, found->cell->load(std::memory_order_relaxed), found->cell};
}

bool BlockFinder::occupies(Address page) const {
  const Range range{page, page + os::cpu::page_size};
  if (regions_.empty()) return false;
  const std::uint8_t tiers = regions_[page / region_size & (regions_.size() - 1)];
  const Block* found = (tiers & large) != 0 ? first_large_ending_after(page) : nullptr;
  return (found != nullptr && found->address < range.end) || ((tiers & modest) != 0 && map_.has_modest_in(range));
}

}  // namespace bt::scan
