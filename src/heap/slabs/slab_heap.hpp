#pragma once

#include <pthread.h>

#include <cstring>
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
  struct Usage {
    std::size_t held = 0;  ///< Slabs that may have pages.
    std::size_t used = 0;  ///< The slots of live blocks.
  };

  constexpr SlabHeap() = default;
  SlabHeap(const SlabHeap&) = delete;
  ~SlabHeap();
  void start(os::Range room, std::size_t quarantine);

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
    void* const slot = own->take(size_class, entry_for(request.size, label));
    return slot != nullptr ? cleared(slot, size_class) : nullptr;
  }
  void* allocate(const Request& request, const Label& label);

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
  bool relabel(const Block& seized, std::size_t size, const Label& label);
  bool is_snug(const Block& block, std::size_t size) const {
    return size < largest_slot && slot_size_of(size_class_for(size)) == usable_size(block) + 1;
  }

  [[gnu::always_inline]] bool contains(Address address) const { return pool_.contains(address); }
  /// The block, in any state, whose slot has `address` in it. The heap must contain that.
  [[gnu::always_inline]] Block block_around(Address address) const {
    return pool_.slab_at(address).block_around(address);
  }
  std::size_t usable_size(const Block& block) const { return pool_.slab_at(block.address()).slot_size - 1; }

  void for_each_live(Since since, auto&& visit) const {
    for (const Slab& slab : pool_.slabs()) {
      if (slab.owner == nullptr || (since == Since::fork && slab.generation < pool_.generation())) continue;
      for (std::size_t slot = 0, end = slab.carved; slot < end; ++slot) {
        if (const Block block = slab.block_in(slot); block.is_live()) visit(block);
      }
    }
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
  /// Recycled memory holds old pointers, which would keep lost blocks alive until the program overwrote them.
  [[gnu::always_inline]] static void* cleared(void* slot, SizeClass size_class) {
    const std::size_t size = slot_size_of(size_class);
    if (size > 4 * smallest_slot) return std::memset(slot, 0, size);
    // Four stores that may overlap, so that no branch has to guess the size.
    char* const first = static_cast<char*>(slot);
    char* const last = first + size - smallest_slot;
    const std::size_t step = std::min(size - smallest_slot, smallest_slot);
    const auto clear = [](auto*... pieces) { (std::memset(pieces, 0, smallest_slot), ...); };
    clear(first, first + step, last - step, last);
    return slot;
  }

  LocalSlabs* adopt_slabs();
  static void abandon_slabs(void* slabs);
  static void review(LocalSlabs& own, Slab& slab);
  static void recycle_remotely(Slab& slab);
  bool for_each_unlocked(auto&& work);

  SlabPool pool_;
  std::size_t quarantine_ = 0;
  std::optional<pthread_key_t> thread_end_;
  os::Mutex mutex_;
  os::Arena arena_;
  os::StableList<LocalSlabs*> locals_;
};

}  // namespace bt::heap
