#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "heap/block.hpp"
#include "heap/slabs/size_class.hpp"
#include "os/cpu.hpp"

namespace bt::heap {

class LocalSlabs;

/// A value that one thread writes and others may read, with no order among such values.
template <class T>
class Relaxed {
 public:
  operator T() const { return value_.load(std::memory_order_relaxed); }
  Relaxed& operator=(T value) {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }
  /// For the few uses that do need an order.
  T load(std::memory_order order) const { return value_.load(order); }
  void store(T value, std::memory_order order) { value_.store(value, order); }

 private:
  std::atomic<T> value_{};
};

/// Describes whole pages of slots of one size. Nothing of the heap's own lies among them, so an overflow cannot damage
/// it.
///
/// The entries alone say which slots are free. The counts only tell the owner when to look, and looking corrects them.
/// So a count that a signal, a fork or a race has spoiled costs memory for a while, and never a block.
struct alignas(os::cpu::cache_line_size) Slab {
  static constexpr std::size_t size = std::max<std::size_t>(32 << 10, os::cpu::largest_page_size);
  static constexpr std::size_t most_slots = size / smallest_slot;
  static constexpr std::int32_t never = -(1 << 30);
  static constexpr std::uint32_t every_generation = ~std::uint32_t{0};

  enum class Stage : std::uint8_t {
    empty,        ///< All slots are free, and it can serve any size class.
    in_use,       ///< Too few slots are free to be worth a sweep.
    quarantined,  ///< Its free slots are noted in `swept`, and wait in their size class's queue.
    reusing,      ///< They are being handed out.
  };

  // What a free needs, on one cache line.
  std::atomic<std::atomic<Entry>*> entries;
  std::atomic<std::uint32_t> reciprocal;  ///< 2^32 / slot_size, rounded up. Zero while the others change.
  Relaxed<std::uint32_t> slot_size;
  Relaxed<LocalSlabs*> owner;       ///< To follow it takes an acquire, since the owner may be newly built.
  Relaxed<std::int32_t> used;       ///< Slots that are live, or in a cursor.
  Relaxed<std::int32_t> review_at;  ///< The owner looks again once `used` has fallen to this.
  /// Frees by other threads that `used` does not know of. Whoever raises it from zero puts the slab in the owner's
  /// inbox.
  std::atomic<std::uint32_t> remote_frees;
  Slab* next_in_inbox;

  Relaxed<std::uint32_t> carved;      ///< The slots from here on were never handed out.
  Relaxed<std::uint32_t> generation;  ///< Of forks, in which it last served a block.
  Address start;

  // The rest is under the owner's lock, or else the pool's.
  Stage stage;
  SizeClass size_class;
  std::uint8_t entry_bin;   ///< Says how long `entries` is.
  std::uint64_t queued_at;  ///< By the owner's clock.
  Slab* previous;
  Slab* next;
  std::array<std::uint64_t, most_slots / 64> swept;

  std::uint32_t capacity() const { return static_cast<std::uint32_t>(size / slot_size); }

  /// The block, in any state, whose slot has `address` in it.
  [[gnu::always_inline]] Block block_around(Address address) const {
    const std::size_t slot = address % size * reciprocal.load(std::memory_order_acquire) >> 32;
    return block_at(os::align_down(address, size) + slot * slot_size, entries.load(std::memory_order_acquire)[slot]);
  }

  Block block_in(std::size_t slot) const {
    return block_at(start + slot * slot_size, entries.load(std::memory_order_acquire)[slot]);
  }

 private:
  [[gnu::always_inline]] static Block block_at(Address address, std::atomic<Entry>& cell) {
    const Entry entry = cell.load(std::memory_order_acquire);
    return {address, entry[Entry::size_in_slot], entry, cell};
  }
};

/// Slabs in the order in which they joined.
class SlabQueue {
 public:
  Slab* front() const { return front_; }

  void push_back(Slab& slab) {
    slab.previous = back_;
    slab.next = nullptr;
    (back_ != nullptr ? back_->next : front_) = &slab;
    back_ = &slab;
  }

  void remove(Slab& slab) {
    BT_ASSERT((slab.previous != nullptr ? slab.previous->next : front_) == &slab);
    (slab.previous != nullptr ? slab.previous->next : front_) = slab.next;
    (slab.next != nullptr ? slab.next->previous : back_) = slab.previous;
  }

 private:
  Slab* front_ = nullptr;
  Slab* back_ = nullptr;
};

}  // namespace bt::heap
