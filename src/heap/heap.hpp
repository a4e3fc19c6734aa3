// Where blocks come from, and how they are found. This is all that the tracker and the scan know of that.
//
// Everything here is thread-safe, and can be interrupted by a signal handler that comes back in. A block's entry lies
// apart from the block, so a wild pointer is judged without being read.
#pragma once

#include "heap/block.hpp"
#include "heap/wrapped/wrapped_heap.hpp"

namespace bt::heap {

class Heap {
 public:
  struct Settings {
    Backing backing;
    std::size_t quarantine = 0;  ///< The bytes that a thread frees before a block of its is used again.
  };

  constexpr Heap() = default;
  /// It may be called again, with one thread running, and a backing that copes with the live blocks of the last.
  void start(const Settings& settings) { wrapped_.start(settings.backing, settings.quarantine); }

  /// Null, with errno set, if there is no memory.
  void* allocate(const Request& request, const Label& label) { return wrapped_.allocate(request, label); }
  /// Labels a block anew, which may have come straight from the backing allocator.
  void adopt(Address address, std::size_t size, const Label& label) { wrapped_.adopt(address, size, label); }

  /// False if another thread has changed the block since it was found.
  bool try_release(Block block, capture::StackId freed_by) {
    if (!block.try_free(freed_by)) return false;
    wrapped_.recycle(block);
    return true;
  }
  void release_seized(const Block& block, capture::StackId freed_by) {
    block.free_seized(freed_by);
    wrapped_.recycle(block);
  }

  /// The first way to resize a block. If it fails, the block is still seized.
  bool resize_in_place(const Block& seized, std::size_t size, const Label& label) {
    return wrapped_.resize_in_place(seized, size, label);
  }
  /// The second. If it returns null for a size that is not zero, the block is live as before.
  void* move(const Block& seized, std::size_t size, const Label& label, capture::StackId freed_by);

  /// The live block that starts at `address`.
  Block find_live(Address address) const { return wrapped_.map().find_live(address); }
  /// The block that started at `address` when it was last freed, unless its entry has had another use since.
  Block find_freed(Address address) const { return wrapped_.map().find_freed(address); }
  /// The live block that has `address` inside it. This can be slow.
  Block find_around(Address address) const { return wrapped_.map().find_around(address); }

  std::size_t usable_size(void* pointer) { return wrapped_.usable_size(pointer); }
  /// How much of the block may hold pointers.
  std::size_t size_in_use(const Block& block) const { return wrapped_.size_in_use(block); }

  /// Live blocks for whose entries there was no room. The two after this fail for a pointer that cannot be one of them.
  std::size_t untracked_blocks() const { return wrapped_.untracked_blocks(); }
  bool release_untracked(Address address) { return wrapped_.release_untracked(address); }
  std::optional<void*> resize_untracked(Address address, std::size_t size, const Label& label) {
    return wrapped_.resize_untracked(address, size, label);
  }

  // For a scan, with other threads stopped.
  void for_each_live(auto&& visit) const { wrapped_.map().for_each_live(visit); }
  /// Whether that takes no more than some microseconds.
  bool is_small() const { return wrapped_.map().is_small(); }
  /// Calls `visit` with ranges that are the heap's own, and may hold stale pointers.
  void for_each_own_range(auto&& visit) const { wrapped_.quarantine().for_each(visit); }
  /// Scans leave their marks on the blocks. This tells the next one that it must clear them first.
  bool exchange_marked(bool marked) { return std::exchange(marked_, marked); }

  const Backing& backing() const { return wrapped_.backing(); }

 private:
  friend class BlockFinder;

  bool marked_ = false;
  WrappedHeap wrapped_;
};

}  // namespace bt::heap
