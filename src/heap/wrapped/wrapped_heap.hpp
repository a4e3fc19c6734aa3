#pragma once

#include <optional>

#include "heap/checks.hpp"
#include "heap/wrapped/backing.hpp"
#include "heap/wrapped/block_map.hpp"
#include "heap/wrapped/quarantine.hpp"

namespace bt::heap {

/// Blocks from a backing allocator, with their entries in a map beside them. Heap has the contracts.
class WrappedHeap {
 public:
  constexpr WrappedHeap() = default;
  WrappedHeap(const WrappedHeap&) = delete;
  ~WrappedHeap() { quarantine_.drain(); }
  void start(const Backing& backing, std::size_t quarantine, const Checks& checks);
  void change_backing(const Backing& backing);

  void* allocate(const Request& request, const Label& label);
  void adopt(Address address, std::size_t size, const Label& label);
  void observe(os::Range block, const Label& label);
  void release(const Block& seized, capture::StackId freed_by);

  /// Of a sealed block, live or freed.
  void check(Block& block) const;
  void check_all() const;

  /// For want of memory. False if it has made no more available.
  bool make_room() { return quarantine_.drain(); }

  bool resize_in_place(const Block& seized, std::size_t size, const Label& label);
  /// Otherwise it is better moved by hand, which lets the old block go into quarantine.
  static bool is_resized_by_backing(const Block& block, std::size_t size);
  /// The block stays seized if this fails.
  void* resize_in_backing(Block& seized, std::size_t size, const Label& label, capture::StackId freed_by);

  std::size_t untracked_blocks() const { return untracked_; }
  bool release_untracked(Address address);
  std::optional<void*> resize_untracked(Address address, std::size_t size, const Label& label);

  const Backing& backing() const { return backing_; }
  const BlockMap& map() const { return map_; }
  const Quarantine& quarantine() const { return quarantine_; }

 private:
  void* obtain(const Request& request) const;
  bool is_mapped_apart(os::Range block) const;
  void fill(os::Range block, std::size_t offset) const;
  void seal(os::Range block, const Label& label);
  void record(os::Range block, const Label& label, bool has_canary);
  void give_back(Address address);
  static bool has_damaged_end(const Block& block);
  bool is_overrun_from_below(const Block& block) const;
  void excuse_blocks_above(const Block& culprit) const;
  bool forget_untracked_block(Address address);

  Backing backing_;
  Checks checks_;
  std::atomic<std::size_t> untracked_ = 0;
  std::atomic<std::uint32_t> tickets_ = 0;
  Quarantine quarantine_;
  BlockMap map_;
};

}  // namespace bt::heap
