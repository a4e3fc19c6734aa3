// Where blocks come from, and how they are found. This is all that the tracker and the scan know of that.
//
// Small blocks lie in slabs of our own, if those are in use, and chosen ones against guard pages. All others are
// wrapped: they come from a backing allocator. In each case a block's entry lies apart from it, so a wild pointer is
// judged without being read.
//
// Everything here is thread-safe, and can be interrupted by a signal handler that comes back in.
#pragma once

#include "heap/block.hpp"
#include "heap/guarded/guarded_heap.hpp"
#include "heap/slabs/slab_heap.hpp"
#include "heap/wrapped/wrapped_heap.hpp"
#include "os/page_size.hpp"

namespace bt::heap {

class Heap {
 public:
  struct Settings {
    Backing backing;
    std::size_t quarantine = 0;  ///< The bytes that are freed after a block before its address is used again.
    os::Range room_for_slabs;    ///< Addresses that are not mapped. Empty for no slabs.
    os::Range room_for_guards;   ///< Likewise.
    std::size_t guard_memory = 0;
    Checks checks;
  };

  constexpr Heap() = default;
  void start(const Settings& settings);
  /// Without slabs, and with one thread running. `backing` must cope with the live blocks.
  void change_backing(const Backing& backing) { wrapped_.change_backing(backing); }

  /// Null, with errno set, if there is no memory. It leaves no copy of the block's address in dead stack.
  [[gnu::always_inline]] void* allocate(const Request& request, const Label& label) {
    void* const slot =
        SlabHeap::suits(request) && label.site != SiteId::none ? SlabHeap::allocate_quickly(request, label) : nullptr;
    if (slot != nullptr) [[likely]]
      return slot;
    return os::cpu::wipe_dead_stack(allocate_slowly(request.size, request.alignment, request.zeroed, label));
  }
  /// Null, with errno as it was, if there is no room for another.
  void* allocate_guarded(const Request& request, const Label& label, GuardedHeap::Priority priority) {
    return guarded_.allocate(request, label, priority);
  }
  /// Labels a block anew, which may have come straight from the backing allocator.
  void adopt(Address address, std::size_t size, const Label& label);

  /// Keeps an entry for a block that the program got from its allocator, and touches none of its bytes.
  /// `Block::try_forget` ends that.
  void observe(os::Range block, const Label& label) { wrapped_.observe(block, label); }

  /// The quick way to free, for a block from `find_quickly`. False if its canary is damaged, or if
  /// another thread has changed it since.
  [[gnu::always_inline]] bool release_quickly(Block block, capture::StackId freed_by) {
    if (!has_whole_canary(block)) [[unlikely]]
      return false;
    slabs_.poison(block);
    if (!block.try_free(freed_by)) return false;
    slabs_.recycle(block);
    return true;
  }
  /// Reports damage to its canaries. It comes before all else that is done with a seized block.
  void check(Block& seized) const;
  void release_seized(const Block& block, capture::StackId freed_by);

  /// Tried before `move`. If it fails, the block is still seized.
  bool resize_in_place(const Block& seized, std::size_t size, const Label& label);
  /// If it returns null for a size that is not zero, the block is live as before.
  void* move(Block seized, std::size_t size, const Label& label, capture::StackId freed_by);
  /// The same, to a new block that the caller has made.
  void move_to(os::Range destination, const Block& seized, capture::StackId freed_by);

  /// Lets an access go on that a guard page has stopped.
  std::optional<GuardedHeap::Trap> trap(Address address, snapshot::Access access) {
    return guarded_.trap(address, access);
  }
  bool is_guarded(Address address) const { return guarded_.contains(address); }

  /// The address that a pointer from the program stands for. One that leads to no block is left with its tag.
  [[gnu::always_inline]] Address address_meant_by(Address pointer) const {
    const Address plain = os::cpu::without_tag(pointer);
    return plain != pointer && (find_live(plain) || find_freed(plain) || find_around(plain)) ? plain : pointer;
  }

  /// The live or seized block that starts at `address`.
  Block find_live(Address address) const;
  /// The block in any state that starts at `address`, if that is in a slab. It calls nothing.
  [[gnu::always_inline]] Block find_quickly(Address address) const {
    if (!slabs_.contains(address)) [[unlikely]]
      return {};
    // On the quick paths, a struct is never const: gcc would keep it in memory, and stall as it copies it.
    Block block = slabs_.block_around(address);
    if (block.address() != address) return {};
    return block;
  }
  /// The block that started at `address` when it was last freed, unless its entry has had another use since.
  Block find_freed(Address address) const;
  /// The live block that has `address` inside it. This can be slow.
  Block find_around(Address address) const;

  /// The size that was asked for, since the canary follows.
  std::size_t usable_size(Address address) const;

  /// Live blocks for whose entries there was no room. Releasing or resizing one fails for a pointer that cannot be
  /// among them.
  std::size_t untracked_blocks() const { return wrapped_.untracked_blocks(); }
  bool release_untracked(Address address) { return is_wrapped(address) && wrapped_.release_untracked(address); }
  std::optional<void*> resize_untracked(Address address, std::size_t size, const Label& label) {
    return is_wrapped(address) ? wrapped_.resize_untracked(address, size, label) : std::nullopt;
  }

  // For a scan, with other threads stopped.
  void for_each_live(auto&& visit, Since since = Since::start) const {
    slabs_.for_each_live(since, visit);
    wrapped_.map().for_each_live(visit);
    guarded_.for_each_live(visit);
  }
  /// Reports damage to any canary or poison. Under a FaultGuard.
  void check_all(Since since) const;
  /// Whether that takes no more than some microseconds.
  bool is_small() const { return wrapped_.map().is_small() && slabs_.pool().slabs().size() <= 64; }
  /// Calls `visit` with ranges that are the heap's own, and may hold stale pointers.
  void for_each_own_range(auto&& visit) const {
    for (const os::Range range : slabs_.pool().memory()) visit(range);
    wrapped_.quarantine().for_each(visit);
    guarded_.for_each_own_range(visit);
  }
  /// Calls `visit` with ranges that cover the pages of all blocks, but for small wrapped ones. They may overlap.
  void for_each_range_of_blocks(auto&& visit) const {
    const auto visit_pages = [&](os::Range block) {
      visit(os::Range{os::align_down(block.begin, os::page_size()), os::align_up(block.end, os::page_size())});
    };
    visit(slabs_.pool().memory()[0]);
    guarded_.for_each_range_of_spans(visit);
    wrapped_.map().for_each_large([&](const Block& block) { visit_pages(block.range()); });
    wrapped_.quarantine().for_each(visit_pages);
  }
  bool has_slabs() const { return slabs_.pool().is_started(); }
  /// Scans leave their marks on the blocks. This tells the next one that it must clear them first.
  bool exchange_marked(bool marked) { return std::exchange(marked_, marked); }

  /// To be called in a new child.
  void note_fork() { slabs_.note_fork(); }
  /// Gives the kernel the pages of empty slabs. False if there were none.
  bool trim() { return slabs_.trim(); }
  Usage own_usage() const;
  const Backing& backing() const { return wrapped_.backing(); }

 private:
  friend class BlockFinder;

  /// The request comes in pieces, so that it can stay in registers.
  void* allocate_slowly(std::size_t size, std::size_t alignment, bool zeroed, Label label);
  /// Returns `attempt()`, for which it ends the quarantine if need be.
  void* with_all_memory(auto&& attempt);
  /// For a block that is not wrapped.
  bool shrink_in_place(const Block& seized, std::size_t size, const Label& label);
  bool is_wrapped(Address address) const { return !slabs_.contains(address) && !guarded_.contains(address); }
  /// The block, in any state, whose slot or span has `address` in it.
  Block own_block_around(Address address) const {
    return slabs_.contains(address) ? slabs_.block_around(address) : guarded_.block_around(address);
  }

  SlabHeap slabs_;
  bool marked_ = false;
  GuardedHeap guarded_;
  WrappedHeap wrapped_;
};

}  // namespace bt::heap
