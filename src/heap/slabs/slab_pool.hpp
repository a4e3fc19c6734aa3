#pragma once

#include <span>

#include "heap/slabs/slab.hpp"
#include "os/arena.hpp"
#include "os/backoff.hpp"
#include "os/growing_region.hpp"
#include "os/mutex.hpp"

namespace bt::heap {

/// All slabs, side by side, and those among them that no thread owns.
///
/// A slab that comes back keeps its entries, so a second free is recognised even once its pages are the kernel's again.
/// Nobody waits for the pool: whatever needs its lock fails if that is taken.
class SlabPool {
 public:
  constexpr SlabPool() = default;
  /// `room` is aligned to a huge page. Until this is called, the pool has no slabs and can make none.
  void start(os::Range room);
  bool is_started() const { return base_ != 0; }

  [[gnu::always_inline]] bool contains(Address address) const {
    return address - base_ < extent_.load(std::memory_order_acquire);
  }
  [[gnu::always_inline]] Slab& slab_at(Address address) const { return slabs_[(address - base_) / Slab::size]; }
  std::span<Slab> slabs() const { return {slabs_, extent_.load(std::memory_order_acquire) / Slab::size}; }
  /// All that it has mapped, but for the entries, which are among os::own_mappings.
  std::array<os::Range, 2> memory() const { return {slots_.mapped(), descriptors_.mapped()}; }

  /// An empty slab of that class. Null if there is no room.
  Slab* take(SizeClass size_class);
  /// Changes the class of an empty slab. If there is no room for its entries, it stays as it was.
  bool reformat(Slab& slab, SizeClass size_class);
  /// Takes `slab` out of `queue`, unless it fails.
  bool give_back(Slab& slab, SlabQueue& queue);
  void add_owner() { ++owners_; }

  /// Gives the kernel the pages of all slabs in the pool. False if there were none.
  bool purge();
  /// Under a limit on the address space, gives it their addresses too. False if there were none.
  bool unmap();
  std::size_t resident_bytes() const { return resident_count_ * Slab::size; }

  /// Counts the forks that lead to this process.
  std::uint32_t generation() const { return generation_; }
  void begin_generation() { ++generation_; }

 private:
  /// Arrays of entries come in four lengths to each doubling. A new one is snug, and an old one serves if it is less
  /// than twice that long, or each phase of a program would leave its own lying unused.
  static constexpr std::size_t entry_bins = 4 * std::countr_zero(Slab::most_slots / 32) + 1;
  static constexpr std::size_t entries_in(std::size_t bin) { return (32 + bin % 4 * 8) << bin / 4; }
  static constexpr bool can_serve(std::size_t bin, std::size_t snug) { return bin - snug < 4; }
  static std::size_t bin_for(SizeClass size_class);

  static void lay_out(Slab& slab, SizeClass size_class, std::atomic<Entry>* entries);
  bool reformat_locked(Slab& slab, SizeClass size_class);
  Slab* add_slab(SizeClass size_class);
  Slab* take_locked(SizeClass size_class);
  void purge_one();

  Address base_ = 0;
  std::atomic<std::size_t> extent_ = 0;
  Slab* slabs_ = nullptr;
  std::uint32_t generation_ = 0;

  alignas(os::cpu::cache_line_size) os::Mutex mutex_;
  os::Backoff backoff_;
  std::size_t most_slabs_ = 0;
  os::GrowingRegion slots_;
  os::GrowingRegion descriptors_;
  os::GrowingRegion
      apron_;  ///< Before the first slab, so that a small underflow does not crash where glibc's would not.
  /// Stacks, linked by `next`.
  std::atomic<Slab*> resident_ = nullptr;
  std::atomic<Slab*> purged_ = nullptr;
  std::atomic<Slab*> unmapped_ = nullptr;
  std::atomic<std::size_t> owners_ = 0;
  bool has_huge_pages_ = false;
  Relaxed<std::size_t> resident_count_;
  std::size_t owned_count_ = 0;

  os::Arena entry_arena_;
  /// Stacks of arrays that are zero but for their first word, the link. Being an address, that reads as an empty entry.
  std::array<std::atomic<std::atomic<Entry>*>, entry_bins> unused_entries_{};
};

}  // namespace bt::heap
