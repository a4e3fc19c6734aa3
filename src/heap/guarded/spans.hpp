#pragma once

#include <atomic>
#include <span>

#include "heap/block.hpp"
#include "heap/guarded/guard_pages.hpp"
#include "os/cpu.hpp"
#include "os/growing_region.hpp"

namespace bt::heap {

/// Pages for one block, which lies against the last of them. Only those with a live block on them are open.
struct Span {
  os::Range pages;
  Guard guard;
  std::atomic<Entry> entry;
  std::atomic<Address> address;
  std::atomic<std::size_t> size;
  std::atomic<bool> breached;                 ///< A page was opened to let a bad access go on.
  std::array<std::atomic<bool>, 2> reported;  ///< By the kind of access.
  std::uint64_t saved_at;                     ///< Where FreedContents has what the block held.
  Span* next_freed;

  void forget_reports() { reported[0] = reported[1] = false; }
  Block block() {
    const Entry seen = entry.load(std::memory_order_acquire);
    return {address.load(std::memory_order_relaxed), size.load(std::memory_order_relaxed), seen, entry};
  }
};

/// All spans of one size, side by side. Finding one takes no lock, and the rest needs the heap's.
class Spans {
 public:
  constexpr Spans() = default;
  void start(os::Range room, std::size_t span_size);

  Span* find(Address address) const {
    const std::size_t index = (address - base_) >> size_bits_;
    return index < count_.load(std::memory_order_acquire) ? &records_[index] : nullptr;
  }
  std::span<Span> all() const { return {records_, count_.load(std::memory_order_acquire)}; }
  std::array<os::Range, 2> memory() const { return {pages_.mapped(), record_pages_.mapped()}; }
  std::size_t span_size() const { return std::size_t{1} << size_bits_; }

  /// One that was never used. `mapped` counts the bytes of all sizes, which stay within an eighth of `ulimit -v`.
  Span* take_new(Guard guard, std::size_t& mapped);
  /// The one that was freed first, if more than `kept` are waiting. One always stays.
  Span* take_freed(std::size_t kept);
  void add_freed(Span& span);

 private:
  bool grow(Guard guard, std::size_t& mapped);

  Address base_ = 0;
  unsigned size_bits_ = 0;
  std::atomic<std::size_t> count_ = 0;
  Span* records_ = nullptr;

  Address end_ = 0;
  std::size_t used_ = 0;
  os::GrowingRegion pages_;
  os::GrowingRegion record_pages_;
  /// A fork may come between any two stores, so the count is never above the queue's length.
  std::atomic<Span*> oldest_freed_ = nullptr;
  std::atomic<Span*> newest_freed_ = nullptr;
  std::atomic<std::size_t> freed_count_ = 0;
};

}  // namespace bt::heap
