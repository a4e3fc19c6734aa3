// Where blocks come from, and how they are found. This is all that the tracker and the scan know of that.
//
// Small blocks lie in slabs of our own, if those are in use. All others are wrapped: they come from a backing
// allocator. Either way a block's entry lies apart from it, so a wild pointer is judged without being read.
//
// Everything here is thread-safe, and can be interrupted by a signal handler that comes back in.
#pragma once

#include "heap/block.hpp"
#include "heap/slabs/slab_heap.hpp"
#include "heap/wrapped/wrapped_heap.hpp"

namespace bt::heap {

class Heap {
 public:
  struct Settings {
    Backing backing;
    std::size_t quarantine = 0;  ///< The bytes that are freed after a block before its address is used again.
    os::Range room_for_slabs;    ///< Addresses that are not mapped. Empty for no slabs.
  };

  constexpr Heap() = default;
  /// Without slabs it may be called again, with one thread running, and a backing that copes with the live blocks.
  void start(const Settings& settings);

  /// Null, with errno set, if there is no memory. It leaves no copy of the block's address in dead stack.
  [[gnu::always_inline]] void* allocate(const Request& request, const Label& label) {
    void* const slot =
        SlabHeap::suits(request) && label.site != SiteId::none ? SlabHeap::allocate_quickly(request, label) : nullptr;
    if (slot != nullptr) [[likely]]
      return slot;
    return os::cpu::wipe_dead_stack(allocate_slowly(request.size, request.alignment, request.zeroed, label));
  }
  /// Labels a block anew, which may have come straight from the backing allocator.
  void adopt(Address address, std::size_t size, const Label& label);

  /// The quick way to free, for a block from `find_quickly`. False if another thread has changed it since.
  [[gnu::always_inline]] bool release_quickly(Block block, capture::StackId freed_by) {
    if (!block.try_free(freed_by)) return false;
    slabs_.recycle(block);
    return true;
  }
  void release_seized(const Block& block, capture::StackId freed_by);

  /// Tried before `move`. If it fails, the block is still seized.
  bool resize_in_place(const Block& seized, std::size_t size, const Label& label);
  /// If it returns null for a size that is not zero, the block is live as before.
  void* move(Block seized, std::size_t size, const Label& label, capture::StackId freed_by);

  /// The live or seized block that starts at `address`.
  Block find_live(Address address) const {
    if (!slabs_.contains(address)) return wrapped_.map().find_live(address);
    const Block block = find_quickly(address);
    return block.is_live() ? block : Block{};
  }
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

  /// The program may use that much from now on.
  std::size_t usable_size(Address address);
  /// How much of the block may hold pointers.
  std::size_t size_in_use(const Block& block) const { return block.is_widened() ? room_in(block) : block.size(); }

  /// Live blocks for whose entries there was no room. Releasing or resizing one fails for a pointer that cannot be
  /// among them.
  std::size_t untracked_blocks() const { return wrapped_.untracked_blocks(); }
  bool release_untracked(Address address) { return !slabs_.contains(address) && wrapped_.release_untracked(address); }
  std::optional<void*> resize_untracked(Address address, std::size_t size, const Label& label) {
    return slabs_.contains(address) ? std::nullopt : wrapped_.resize_untracked(address, size, label);
  }

  // For a scan, with other threads stopped.
  void for_each_live(auto&& visit, Since since = Since::start) const {
    slabs_.for_each_live(since, visit);
    wrapped_.map().for_each_live(visit);
  }
  /// Whether that takes no more than some microseconds.
  bool is_small() const { return wrapped_.map().is_small() && slabs_.pool().slabs().size() <= 64; }
  /// Calls `visit` with ranges that are the heap's own, and may hold stale pointers.
  void for_each_own_range(auto&& visit) const {
    for (const os::Range range : slabs_.pool().memory()) visit(range);
    wrapped_.quarantine().for_each(visit);
  }
  /// Scans leave their marks on the blocks. This tells the next one that it must clear them first.
  bool exchange_marked(bool marked) { return std::exchange(marked_, marked); }

  /// To be called in a new child.
  void note_fork() { slabs_.note_fork(); }
  /// Gives the kernel the pages of empty slabs. False if there were none.
  bool trim() { return slabs_.trim(); }
  SlabHeap::Usage slab_usage() const { return slabs_.usage(); }
  const Backing& backing() const { return wrapped_.backing(); }

 private:
  friend class BlockFinder;

  /// The request comes in pieces, so that it can stay in registers.
  void* allocate_slowly(std::size_t size, std::size_t alignment, bool zeroed, Label label);
  /// Returns `attempt()`, for which it ends the quarantine if need be.
  void* with_all_memory(auto&& attempt);
  bool resize_in_slot(const Block& seized, std::size_t size, const Label& label);
  std::size_t room_in(const Block& block) const;

  SlabHeap slabs_;
  bool marked_ = false;
  WrappedHeap wrapped_;
};

}  // namespace bt::heap
