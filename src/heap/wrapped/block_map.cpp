#include "heap/wrapped/block_map.hpp"

namespace bt::heap {

auto* BlockMap::make_cell(auto& tier, Address address) {
  if (auto* cell = tier.find(address)) return cell;
  return backoff_.run([&] {
    const os::Lock lock(mutex_);
    return tier.make(address, branches_, leaves_);
  });
}

bool BlockMap::insert_slowly(Address address, std::size_t size, Entry entry) {
  if (size < Medium::granule) {
    SmallCell* cell = make_cell(small_, address);
    if (cell != nullptr) store(*cell, address, size, entry);
    return cell != nullptr;
  }

  const bool is_large = size >= Large::granule;
  WideCell* cell = is_large ? make_cell(large_, address) : make_cell(medium_, address);
  if (cell == nullptr) return false;
  // Lookups go from small to large, and must not come upon an earlier block at this address.
  for (Block earlier : {block_in(small_, address), is_large ? block_in(medium_, address) : Block{}}) {
    if (earlier.state() != State::empty && earlier.address() == address) earlier.try_forget();
  }
  cell->extent.store(size << 16 | address % (is_large ? Large::granule : Medium::granule), std::memory_order_relaxed);
  cell->entry.store(entry, std::memory_order_release);
  return true;
}

bool BlockMap::insert_packed(Address address, std::size_t size, Entry entry) {
  if (size >= block_spacing) return insert(address, size, entry);
  SmallCell* cell = make_cell(packed_, address);
  if (cell != nullptr) cell->entry.store(entry.with(Entry::size, size), std::memory_order_release);
  return cell != nullptr;
}

[[gnu::always_inline]] inline Block BlockMap::find_if(Address address, auto&& has_state) const {
  const auto is_it = [&](const Block& block) { return has_state(block) && block.address() == address; };
  if (Block block = block_in(small_, address); is_it(block)) return block;
  if (Block block = block_in(medium_, address); is_it(block)) return block;
  if (Block block = block_in(large_, address); is_it(block)) return block;
  Block block = block_in(packed_, address);
  return is_it(block) ? block : Block{};
}

Block BlockMap::find_live(Address address) const {
  return find_if(address, [](const Block& block) { return block.is_live(); });
}

Block BlockMap::find_freed(Address address) const {
  return find_if(address, [](const Block& block) { return block.state() == State::freed; });
}

/// The live block that starts last, at `address` or up to `reach` bytes before it.
[[gnu::always_inline]] inline Block BlockMap::last_live_from(const auto& tier, Address address, std::size_t reach) {
  const Address lowest = os::align_down(address - std::min(address, reach), tier.granule);
  for (Address granule = os::align_down(address, tier.granule);; granule -= tier.granule) {
    const Address stop = std::max(lowest, os::align_down(granule, tier.leaf_span));
    if (auto* cell = tier.find(granule)) {
      for (;; granule -= tier.granule, --cell) {
        if (cell->entry.load(std::memory_order_relaxed).is_live()) {
          if (const Block block = read(*cell, granule); block.address() <= address) return block;
        }
        if (granule == stop) break;
      }
    }
    if (stop == lowest) return {};
    granule = stop;
  }
}

Block BlockMap::search_short_near(Address address) const {
  if (packed_.leaves().size() != 0) {
    const Block packed = last_live_from(packed_, address, Small::granule);
    if (packed.range().contains(address) || packed.address() == address) return packed;
  }
  // Most pointers are near the start of a small block, or anywhere in an array. The long search comes last.
  Block small = last_live_from(small_, address, 2 * Small::granule);
  if (small.range().contains(address)) return small;
  const Block medium = last_live_from(medium_, address, Large::granule);
  if (medium.range().contains(address)) return medium;
  if (!small) small = last_live_from(small_, address, Medium::granule);
  if (small && address <= small.range().end) return small;
  return medium && address == medium.range().end ? medium : Block{};
}

Block BlockMap::find_around(Address address) const {
  Block found = find_short_near(address);
  if (found.range().contains(address)) return found;
  found = {};
  for_each_large([&](const Block& block) {
    if (block.range().contains(address)) found = block;
  });
  return found;
}

bool BlockMap::has_short_in(os::Range range) const {
  const auto reaches_in = [&](const Block& block) {
    return block && block.address() + std::max<std::size_t>(block.size(), 1) > range.begin;
  };
  return reaches_in(last_live_from(small_, range.end - 1, range.size() + Medium::granule)) ||
         reaches_in(last_live_from(medium_, range.end - 1, range.size() + Large::granule)) ||
         reaches_in(last_live_from(packed_, range.end - 1, range.size() + Small::granule));
}

}  // namespace bt::heap
