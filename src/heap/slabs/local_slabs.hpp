#pragma once

#include <bit>

#include "heap/slabs/slab_pool.hpp"

namespace bt::heap {

/// The slabs of one thread. Only that thread calls it, one call at a time, but for the functions that say otherwise.
///
/// A free only changes an entry and a count. When a quarter of a slab is free, a sweep notes those slots, and the slab
/// joins its size class's queue. That queue is the quarantine: a slab leaves it once the clock, which counts freed
/// bytes, has gone on by the budget. Slots are then handed out in the order of their addresses.
class LocalSlabs {
 public:
  LocalSlabs(SlabPool& pool, std::size_t quarantine) : pool_(pool), quarantine_(quarantine) {}

  /// Stores `entry` for a free slot, and returns the slot. Null if it is time to `refill`.
  [[gnu::always_inline]] void* take(SizeClass size_class, Entry entry) {
    Cursor& cursor = cursors_[index_of(size_class)];
    const std::uint64_t free = cursor.free;
    if (free == 0) [[unlikely]]
      return nullptr;
    cursor.free = free & (free - 1);
    const auto slot = static_cast<std::size_t>(std::countr_zero(free));
    BT_ASSERT(!cursor.entries[slot].load().is_live());
    cursor.entries[slot].store(entry, std::memory_order_release);
    return os::pointer_to(cursor.first + slot * cursor.slot_size);
  }

  /// False if there is no room for another slab.
  bool refill(SizeClass size_class);

  /// Counts a free by this thread, and returns whether it is time to `review`. A signal handler may come back in.
  [[gnu::always_inline]] bool count_free(Slab& slab, std::size_t size) {
    clock_ = clock_ + size + quarantine_overhead;
    const std::int32_t used = slab.used - 1;
    slab.used = used;
    return used <= slab.review_at;
  }
  void review(Slab& slab);

  /// Counts frees by any other thread. It takes no lock.
  static void count_remote_frees(Slab& slab, std::uint32_t count);
  /// Learns of those, and gives the pool the slabs that are done with.
  void collect();
  /// Any thread may ask.
  bool has_remote_frees() const { return inbox_.load(std::memory_order_relaxed) != nullptr; }

  /// For want of memory, ends the quarantine of all that is free. False if nothing was freed since the last time.
  bool end_quarantine();
  /// Gives the kernel the pages of empty slabs that are still in quarantine. False if there are none.
  bool purge() const;

  /// The bytes of the slots that count as used, and are not. Any thread may ask.
  std::size_t bytes_in_cursors() const;

  /// Whoever succeeds is "that thread" until it calls `abandon`.
  bool try_claim() {
    return !claimed_.load(std::memory_order_relaxed) && !claimed_.exchange(true, std::memory_order_acquire);
  }
  void abandon() { claimed_.store(false, std::memory_order_release); }

 private:
  /// Up to 64 neighbouring slots that are ready to be handed out.
  struct Cursor {
    Relaxed<std::uint64_t> free;
    Address first = 0;
    std::atomic<Entry>* entries = nullptr;
    std::size_t slot_size = 0;
  };

  /// Where a cursor gets its slots.
  struct Supply {
    Slab* serving = nullptr;  ///< The cursor's own.
    Slab* reusing = nullptr;
    std::size_t next_word = 0;  ///< Of that one's `swept`.
    Slab* carving = nullptr;    ///< It has slots that were never used.
    SlabQueue quarantined;
  };

  bool reuse_swept_slots(Supply& supply);
  void carve(Supply& supply);
  void serve(Slab& slab, std::size_t word, std::uint64_t slots);
  bool add_slab(SizeClass size_class);
  void watch(Slab& slab);
  void sweep(Slab& slab);
  void collect_remote_frees();
  void release_empty_slabs(std::size_t kept);
  bool has_served_time(const Slab* slab) const {
    return slab != nullptr &&
           static_cast<std::int64_t>(clock_ - slab->queued_at) >= static_cast<std::int64_t>(quarantine_);
  }

  std::array<Cursor, size_class_count> cursors_;
  Relaxed<std::uint64_t> clock_;
  SlabPool& pool_;
  std::size_t quarantine_;
  std::uint64_t quarantine_ended_at_ = 0;
  SlabQueue empty_;
  std::array<Supply, size_class_count> supplies_;

  alignas(os::cpu::cache_line_size) std::atomic<Slab*> inbox_ = nullptr;  ///< A stack, by `next_in_inbox`.
  std::atomic<bool> claimed_ = true;
};

}  // namespace bt::heap
