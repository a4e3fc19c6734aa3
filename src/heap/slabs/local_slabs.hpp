#pragma once

#include <bit>

#include "heap/slabs/slab_pool.hpp"
#include "heap/slabs/slot.hpp"

namespace bt::heap {

/// The slabs of one thread, their owner. Only the owner takes slots, one call at a time.
///
/// A free only changes an entry and a count. When an eighth of a slab is free, a sweep notes those slots, and the slab
/// joins its size class's queue. That queue is the quarantine: a slab leaves it once the clock, which counts freed
/// bytes, has gone on by the budget. Slots are then handed out in the order of their addresses.
class LocalSlabs {
 public:
  LocalSlabs(SlabPool& pool, std::size_t quarantine, const Checks& checks)
      : edge_(fresh_byte(checks.fill), poison_byte), pool_(pool), checks_(checks), quarantine_(quarantine) {
    pool.add_owner();
  }

  /// Makes a block in a free slot. Null if it is time to `refill`.
  [[gnu::always_inline]] void* take(SizeClass size_class, const Request& request, Entry entry) {
    Cursor& cursor = cursors_[index_of(size_class)];
    const std::uint64_t free = cursor.free;
    if (free == 0) [[unlikely]]
      return nullptr;
    cursor.free = free & (free - 1);
    const auto slot = static_cast<std::size_t>(std::countr_zero(free));
    BT_ASSERT(!cursor.entries[slot].load().is_live());
    // From the moment that the block is live, a scan must find its address in a register.
    void* block = os::pointer_to(cursor.first + slot * cursor.slot_size);
    block = prepare_slot(block, request.size, cursor.slot_size, request.zeroed ? zeroed_edge : edge_);
    asm volatile("" : "+r"(block) : : "memory");
    cursor.entries[slot].store(entry, std::memory_order_release);
    return block;
  }

  /// Counts a free by the owner, and returns whether it is time to `review`. A signal handler may come back in.
  [[gnu::always_inline]] bool count_free(Slab& slab, std::size_t size) {
    clock_ = clock_ + size + quarantine_overhead;
    const std::int32_t used = slab.used - 1;
    slab.used = used;
    return used <= slab.review_at;
  }
  /// Counts frees by any other thread. It takes no lock.
  static void count_remote_frees(Slab& slab, std::uint32_t count);
  /// Another thread says that it has freed so many bytes. Returns how many the owner has left uncollected.
  std::size_t add_to_backlog(std::size_t bytes) { return backlog_.fetch_add(bytes, std::memory_order_relaxed) + bytes; }
  /// The bytes of the slots that count as used, and are not.
  std::size_t bytes_in_cursors() const;

  /// A thread owns these slabs from a successful `try_adopt` until `abandon`.
  bool try_adopt() { return is_abandoned() && !owned_.exchange(true, std::memory_order_acquire); }
  void abandon() { owned_.store(false, std::memory_order_release); }
  bool is_abandoned() const { return !owned_.load(std::memory_order_relaxed); }

  /// Returns `work()`, or false if another call is under way, on any thread. The functions after this need it.
  bool if_unlocked(auto&& work) {
    if (locked_.exchange(true, std::memory_order_acquire)) return false;
    const bool result = work();
    locked_.store(false, std::memory_order_release);
    return result;
  }

  /// For the owner. False if there is no room for another slab.
  bool refill(SizeClass size_class);
  void review(Slab& slab);
  /// Learns of other threads' frees, and gives the pool the slabs that are done with.
  void collect();
  /// For want of memory, ends the quarantine of all that is free. False if nothing was freed since the last time.
  bool end_quarantine();
  /// Gives the kernel the pages of empty slabs that are still in quarantine. False if there are none.
  bool purge() const;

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
  void unseal(const Slab& empty) const;
  bool has_served_time(const Slab* slab) const {
    return slab != nullptr &&
           static_cast<std::int64_t>(clock_ - slab->queued_at) >= static_cast<std::int64_t>(quarantine_);
  }

  std::array<Cursor, size_class_count> cursors_;
  Edge edge_;
  Relaxed<std::uint64_t> clock_;
  std::atomic<bool> locked_ = false;
  SlabPool& pool_;
  const Checks& checks_;
  std::size_t quarantine_;
  std::uint64_t quarantine_ended_at_ = 0;
  SlabQueue empty_;
  std::array<Supply, size_class_count> supplies_;

  alignas(os::cpu::cache_line_size) std::atomic<Slab*> inbox_ = nullptr;  ///< A stack, by `next_in_inbox`.
  std::atomic<std::size_t> backlog_ = 0;
  std::atomic<bool> owned_ = true;
};

}  // namespace bt::heap
