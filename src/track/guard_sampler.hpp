#pragma once

#include <sys/single_threaded.h>

#include <atomic>
#include <bit>
#include <optional>

#include "heap/guarded/guarded_heap.hpp"
#include "track/site_table.hpp"

namespace bt::track {

/// Chooses the blocks that get guard pages: all of an epoch's first, and after those every site's first eight, and
/// then four in each doubling of its count. So a small test is guarded whole, and a large program in every place.
class GuardSampler {
 public:
  using Priority = heap::GuardedHeap::Priority;

  void begin_epoch() { allowance_.store(10000, std::memory_order_relaxed); }

  /// Counts a block of the site's.
  std::optional<Priority> choose(Site& site, std::size_t size) {
    const std::uint32_t earlier = count(site.blocks);
    const bool is_early = allowance_.load(std::memory_order_relaxed) > 0;
    // Large blocks use it up sooner, or a buffer that grows in small steps would be copied at each.
    if (is_early) allowance_ -= static_cast<std::int32_t>(1 + std::min<std::size_t>(size >> 14, 255));
    if (!is_early && earlier >= 8 && earlier % (std::bit_floor(earlier) / 4) != 0) return std::nullopt;
    return priority_of(site);
  }

  /// The same for a block that is chosen already, since its stack was sampled.
  static Priority accept(Site& site) {
    count(site.blocks);
    return priority_of(site);
  }

  static void count_guarded(Site& site) { count(site.guarded_blocks); }

 private:
  static Priority priority_of(Site& site) {
    const bool is_first = std::atomic_ref(site.guarded_blocks).load(std::memory_order_relaxed) == 0;
    return is_first ? Priority::first_of_site : Priority::ordinary;
  }

  /// Returns the count before. It stops short of wrapping around.
  static std::uint32_t count(std::uint32_t& counter) {
    const std::atomic_ref shared(counter);
    const std::uint32_t before = shared.load(std::memory_order_relaxed);
    if (before > ~std::uint32_t{0} - 0xffff) return before;
    if (__libc_single_threaded == 0) return shared.fetch_add(1, std::memory_order_relaxed);
    shared.store(before + 1, std::memory_order_relaxed);
    return before;
  }

  std::atomic<std::int32_t> allowance_ = 0;
};

}  // namespace bt::track
