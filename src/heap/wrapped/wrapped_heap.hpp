#pragma once

#include <optional>

#include "heap/block.hpp"
#include "heap/wrapped/backing.hpp"
#include "heap/wrapped/block_map.hpp"
#include "heap/wrapped/quarantine.hpp"

namespace bt::heap {

/// Blocks from a backing allocator, with their entries in a map beside them. Heap has the contracts.
class WrappedHeap {
 public:
  constexpr WrappedHeap() = default;
  void start(const Backing& backing, std::size_t quarantine);

  void* allocate(const Request& request, const Label& label);
  void adopt(Address address, std::size_t size, const Label& label);
  /// For a block whose entry says freed.
  void recycle(const Block& block) {
    map_.note_free();
    quarantine_.hold(block.range());
  }

  /// For want of memory. False if it has made no more available.
  bool make_room() { return quarantine_.drain(); }

  bool resize_in_place(const Block& seized, std::size_t size, const Label& label);
  /// Otherwise it is better moved by hand, which lets the old block go into quarantine.
  static bool is_resized_by_backing(const Block& block, std::size_t size);
  /// The block stays seized if this fails.
  void* resize_in_backing(Block& seized, std::size_t size, const Label& label, capture::StackId freed_by);
  std::size_t usable_size(Address block, std::size_t size) const {
    return backing_.usable_size != nullptr ? backing_.usable_size(os::pointer_to(block)) : size;
  }

  std::size_t untracked_blocks() const { return untracked_; }
  bool release_untracked(Address address);
  std::optional<void*> resize_untracked(Address address, std::size_t size, const Label& label);

  const Backing& backing() const { return backing_; }
  const BlockMap& map() const { return map_; }
  const Quarantine& quarantine() const { return quarantine_; }

 private:
  void* obtain(const Request& request) const;
  std::size_t size_in_use(const Block& block) const {
    return block.is_widened() ? usable_size(block.address(), block.size()) : block.size();
  }
  void clear(Address block, std::size_t from, std::size_t to) const;
  void record(Address block, std::size_t size, const Label& label);
  bool forget_untracked_block(Address address);

  Backing backing_;
  std::atomic<std::size_t> untracked_ = 0;
  std::atomic<std::uint32_t> tickets_ = 0;
  Quarantine quarantine_;
  BlockMap map_;
};

}  // namespace bt::heap
