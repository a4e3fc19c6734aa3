#pragma once

#include "heap/heap.hpp"
#include "heap/wrapped/block_index.hpp"

namespace bt::heap {

/// Says which block a word keeps alive, for a heap that stands still. Most words are no pointers, or point elsewhere,
/// so it is built to say no quickly.
class BlockFinder {
 public:
  explicit BlockFinder(const Heap& heap)
      : slabs_(heap.slabs_), guarded_(heap.guarded_), wrapped_(heap.wrapped_.map()) {}

  /// False for most words that are no pointers.
  bool is_within_heap(Address word) const {
    return slabs_.contains(word) || wrapped_.is_within(word) || guarded_.contains(word);
  }

  /// A pointer into a block's interior keeps it alive. So does one to an empty block, or past an empty array's cookie.
  [[gnu::always_inline]] Block target_of(Address word) const {
    const Block block = slabs_.contains(word)     ? slabs_.block_around(word)
                        : guarded_.contains(word) ? guarded_.block_around(word)
                                                  : wrapped_.find_near(word);
    const std::size_t offset = word - block.address();
    return block.is_live() && (offset < block.size() || (offset == block.size() && ends_in_pointer(block))) ? block
                                                                                                            : Block{};
  }

  /// Calls `visit` with each live block that has a word in `range`.
  void for_each_in(os::Range range, auto&& visit) const {
    for (Address at = range.begin; at < range.end; at += sizeof(Address)) {
      if (!is_within_heap(at)) continue;
      if (const Block block = target_of(at); block.range().contains(at)) {
        visit(block);
        at = os::align_down(block.range().end - 1, sizeof(Address));
      }
    }
  }

  /// Whether the backing allocator has served any block, and whether one lies on the page that starts at `page`.
  bool has_wrapped_blocks() const { return !wrapped_.empty(); }
  bool occupies(Address page) const { return wrapped_.occupies(page); }

 private:
  /// Whether the one pointer to `block` may well be to its very end. `new T[0]` gives a cookie that holds the count, as
  /// large as T's alignment, and returns what follows. A program's own operator new makes that a block from malloc.
  static bool ends_in_pointer(const Block& block) {
    const std::size_t size = block.size();
    const bool may_be_cookie = size == sizeof(Address) || (block.label().family == snapshot::Family::new_array &&
                                                           size > sizeof(Address) && std::has_single_bit(size));
    return size == 0 || (may_be_cookie && os::cpu::peek(block.range().end - sizeof(Address)) == 0);
  }

  const SlabHeap& slabs_;
  const GuardedHeap& guarded_;
  BlockIndex wrapped_;
};

}  // namespace bt::heap
