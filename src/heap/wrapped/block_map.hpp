// The map from addresses to blocks. It lies apart from the blocks, so a wild pointer is judged without being read.
//
// It is indexed by address, in three tiers by size. A tier's blocks are at least as far apart as its granule, so each
// starts in a granule of its own. The first two tiers' blocks span at most 32 granules, which bounds the search for
// the block around an interior pointer.
//
// A fourth tier is for blocks that an allocator has packed closer than `block_spacing`, since we did not pad them.
//
// A mutex guards the map's structure. An entry needs none: only the owner of an address inserts there, and a free
// changes the entry with one compare-and-swap. So a signal, a fork or a scan finds the map whole at any instruction.
#pragma once

#include <sys/single_threaded.h>

#include <atomic>
#include <cstddef>

#include "heap/block.hpp"
#include "heap/wrapped/backing.hpp"
#include "heap/wrapped/tier.hpp"
#include "os/backoff.hpp"
#include "os/mutex.hpp"

namespace bt::heap {

class BlockMap {
  struct SmallCell {
    std::atomic<Entry> entry;
  };
  struct WideCell {
    std::atomic<Entry> entry;
    std::atomic<std::uint64_t> extent;  // The size, above 16 bits of offset in the granule.
  };
  using Packed = Tier<SmallCell, 3>;
  using Small = Tier<SmallCell, 5>;
  using Medium = Tier<WideCell, 10>;
  using Large = Tier<WideCell, 15>;
  static_assert(Small::granule == block_spacing);

 public:
  constexpr BlockMap() = default;

  /// False if there is no room.
  [[gnu::always_inline]] bool insert(Address address, std::size_t size, Entry entry) {
    SmallCell* cell = size < Medium::granule ? small_.find(address) : nullptr;
    if (cell == nullptr) [[unlikely]]
      return insert_slowly(address, size, entry);
    store(*cell, address, size, entry);
    return true;
  }

  /// The same for a block that may have neighbours closer than `block_spacing`.
  bool insert_packed(Address address, std::size_t size, Entry entry);

  /// After a failed insertion, others fail at once for a while, unless this is called.
  void note_free() { backoff_.reset(); }

  /// The live block that starts at `address`.
  Block find_live(Address address) const;

  /// The block that started at `address` when it was last freed, unless the map has since had a use for its entry.
  Block find_freed(Address address) const;

  /// The live block that has `address` inside it. It may have to look through all large blocks.
  Block find_around(Address address) const;

  /// The same among short blocks, which are those of the first two tiers. An address just past a block finds it too.
  [[gnu::always_inline]] Block find_short_near(Address address) const {
    const Block block = block_in(small_, address);
    if (block.is_live() && address - block.address() <= block.size()) [[likely]]
      return block;
    return search_short_near(address);
  }

  /// Whether a live short block lies in `range`, which is about a page long.
  bool has_short_in(os::Range range) const;

  /// Whether going through all entries takes no more than some microseconds.
  bool is_small() const {
    return packed_.leaves().size() + small_.leaves().size() + medium_.leaves().size() + large_.leaves().size() <= 32;
  }

  void for_each_live(auto&& visit) const {
    for_each_live_in(packed_, visit);
    for_each_live_in(small_, visit);
    for_each_live_in(medium_, visit);
    for_each_live_in(large_, visit);
  }
  void for_each_large(auto&& visit) const { for_each_live_in(large_, visit); }

  /// Calls `visit` with ranges that cover all short blocks, without reading an entry.
  void for_each_short_region(auto&& visit) const {
    packed_.leaves().for_each(
        [&](auto leaf) { visit(os::Range{leaf.base, leaf.base + Packed::leaf_span + Small::granule}); });
    small_.leaves().for_each(
        [&](auto leaf) { visit(os::Range{leaf.base, leaf.base + Small::leaf_span + Medium::granule}); });
    medium_.leaves().for_each(
        [&](auto leaf) { visit(os::Range{leaf.base, leaf.base + Medium::leaf_span + Large::granule}); });
  }

 private:
  static void store(SmallCell& cell, Address address, std::size_t size, Entry entry) {
    cell.entry.store(entry.with(Entry::offset, address % Small::granule / 8).with(Entry::size, size),
                     std::memory_order_release);
  }

  static Block read(SmallCell& cell, Address granule) {
    const Entry entry = cell.entry.load(std::memory_order_acquire);
    return {granule + entry[Entry::offset] * 8, entry[Entry::size], entry, cell.entry};
  }
  static Block read(WideCell& cell, Address granule) {
    const Entry entry = cell.entry.load(std::memory_order_acquire);
    const std::uint64_t extent = cell.extent.load(std::memory_order_relaxed);
    return {granule + (extent & 0xffff), extent >> 16, entry, cell.entry};
  }

  /// Whatever starts in the granule of `address`.
  static Block block_in(const auto& tier, Address address) {
    auto* cell = tier.find(address);
    return cell == nullptr ? Block{} : read(*cell, os::align_down(address, tier.granule));
  }

  static void for_each_live_in(const auto& tier, auto&& visit) {
    tier.leaves().for_each([&](auto leaf) {
      for (std::size_t i = 0; i < tier.leaf_cells; ++i) {
        if (const Block block = read(leaf.cells[i], leaf.base + i * tier.granule); block.is_live()) visit(block);
      }
    });
  }

  Block find_if(Address address, auto&& has_state) const;
  static Block last_live_from(const auto& tier, Address address, std::size_t reach);
  auto* make_cell(auto& tier, Address address);
  bool insert_slowly(Address address, std::size_t size, Entry entry);

  Block search_short_near(Address address) const;

  os::Mutex mutex_;
  os::Backoff backoff_;
  os::Arena branches_;
  os::Arena leaves_;
  Large large_;
  Medium medium_;
  Small small_;
  Packed packed_;
};

}  // namespace bt::heap
