#pragma once

#include <pthread.h>

#include <optional>

#include "heap/slabs/local_slabs.hpp"
#include "os/stable_list.hpp"

namespace bt::heap {

/// Small blocks, in slabs that threads own. A process has one that is started. Heap has the contracts.
///
/// Nobody waits for a thread's slabs. A signal handler that finds them in use gets no block from them, and frees as
/// another thread would. A forked child never takes slots from the threads that it lacks.
class SlabHeap {
 public:
  constexpr SlabHeap() = default;
  SlabHeap(const SlabHeap&) = delete;
  ~SlabHeap();
  void start(os::Range room, std::size_t quarantine, const Checks& checks);

  static constexpr bool suits(const Request& request) {
    return request.size < largest_slot && request.alignment <= largest_slot;
  }

  /// Null unless a slot is at hand, and then `allocate` may still get one.
  [[gnu::always_inline]] static void* allocate_quickly(const Request& request, const Label& label) {
    LocalSlabs* const own = at_hand;
    if (own == nullptr) [[unlikely]]
      return nullptr;
    const SizeClass size_class = size_class_for(request.size, request.alignment);
    const InUse in_use(*own);
    return own->take(size_class, request, entry_for(request.size, label));
  }
  void* allocate(const Request& request, const Label& label);

  void check(Block& seized) const {
    if (!has_whole_canary(seized)) check_slot(pool_.slab_at(seized.address()), seized, checks_);
  }
  /// Before its entry says freed, since from then on the slot may be another block's.
  [[gnu::always_inline]] void poison(const Block& block) const { poison_slot(block, checks_.fill); }
  /// For a block whose entry says freed.
  [[gnu::always_inline]] void recycle(const Block& block) {
    Slab& slab = pool_.slab_at(block.address());
    LocalSlabs* const own = at_hand;
    if (own == nullptr || slab.owner != own) [[unlikely]]
      return recycle_remotely(slab);
    if (own->count_free(slab, block.size())) [[unlikely]]
      review(*own, slab);
  }

  /// False if the block cannot have that size where it is.
  bool resize(const Block& seized, std::size_t size, const Label& label);
  bool is_snug(const Block& block, std::size_t size) const {
    return size < largest_slot && slot_size_of(size_class_for(size)) == pool_.slab_at(block.address()).slot_size;
  }

  [[gnu::always_inline]] bool contains(Address address) const { return pool_.contains(address); }
  /// The block, in any state, whose slot has `address` in it. The heap must contain that.
  [[gnu::always_inline]] Block block_around(Address address) const {
    return pool_.slab_at(address).block_around(address);
  }
  void for_each_slab(Since since, auto&& visit) const {
    for (const Slab& slab : pool_.slabs()) {
      if (slab.owner != nullptr && (since == Since::start || slab.generation >= pool_.generation())) visit(slab);
    }
  }
  void for_each_live(Since since, auto&& visit) const {
    for_each_slab(since, [&](const Slab& slab) {
      for (std::size_t slot = 0, end = slab.carved; slot < end; ++slot) {
        if (const Block block = slab.block_in(slot); block.is_live()) visit(block);
      }
    });
  }
  void check_all(Since since) const {
    for_each_slab(since, [&](const Slab& slab) { check_slab(slab, checks_); });
  }
  const SlabPool& pool() const { return pool_; }

  void note_fork();
  /// For want of memory. False if it has made no more available.
  bool make_room();
  bool trim();
  Usage usage() const;

 private:
  /// The calling thread's slabs, unless it is using them.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local LocalSlabs* at_hand = nullptr;

  class InUse {
   public:
    [[gnu::always_inline]] explicit InUse(LocalSlabs& slabs) : slabs_(slabs) {
      at_hand = nullptr;
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    InUse(const InUse&) = delete;
    [[gnu::always_inline]] ~InUse() {
      std::atomic_signal_fence(std::memory_order_seq_cst);
      at_hand = &slabs_;
    }

   private:
    LocalSlabs& slabs_;
  };

  static Entry entry_for(std::size_t size, const Label& label) {
    return Entry::live(label).with(Entry::size_in_slot, size);
  }

  LocalSlabs* adopt_slabs();
  static void abandon_slabs(void* slabs);
  static void review(LocalSlabs& own, Slab& slab);
  static void recycle_remotely(Slab& slab);
  bool for_each_unlocked(auto&& work);

  Checks checks_;
  SlabPool pool_;
  std::size_t quarantine_ = 0;
  std::optional<pthread_key_t> thread_end_;
  os::Mutex mutex_;
  os::Arena arena_;
  os::StableList<LocalSlabs*> locals_;
};

}  // namespace bt::heap
