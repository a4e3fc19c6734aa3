#pragma once

#include <sys/single_threaded.h>

#include <atomic>
#include <utility>

#include "heap/entry.hpp"
#include "os/range.hpp"

namespace bt::heap {

using os::Address;

/// A block as it was when it was found. Each change is one store or one compare-and-swap of its entry, so a signal, a
/// fork or a scan finds it whole at any instruction.
class Block {
 public:
  constexpr Block() = default;
  Block(Address address, std::size_t size, Entry entry, std::atomic<Entry>& cell)
      : address_(address), size_(size), entry_(entry), cell_(&cell) {}

  explicit operator bool() const { return cell_ != nullptr; }
  Address address() const { return address_; }
  std::size_t size() const { return size_; }
  os::Range range() const { return {address_, address_ + size_}; }
  State state() const { return entry_[Entry::state]; }
  bool is_live() const { return entry_.is_live(); }  ///< Or seized.
  bool is_sealed() const { return entry_[Entry::sealed]; }
  bool is_overrun() const { return is_live() && entry_[Entry::overrun]; }

  /// Of a freed block, only the site is still known.
  Label label() const {
    return {entry_[Entry::site], entry_[Entry::family], entry_[Entry::needs_alignment], entry_[Entry::ignored]};
  }
  capture::StackId freed_by() const {
    return state() == State::freed ? entry_[Entry::freed_by] : capture::StackId::none;
  }

  /// The same block, as it is now.
  Block reloaded() const { return {address_, size_, cell_->load(std::memory_order_relaxed), *cell_}; }

  // For a scan, with other threads stopped.
  unsigned mark() const { return entry_[Entry::mark]; }
  void set_mark(unsigned mark) const {
    BT_ASSERT(is_live());
    cell_->store(entry_.with(Entry::mark, mark), std::memory_order_relaxed);
  }

  // These fail if another thread has changed the block since it was found.
  bool try_ignore() { return try_change(entry_.with(Entry::ignored, true)); }
  bool try_seize() { return state() == State::live && try_change(entry_.with(Entry::state, State::seized)); }
  bool try_free(capture::StackId by) { return try_change(entry_.freed(by, true)); }
  bool try_forget() { return try_change({}); }

  /// Ends the checks of its canary or poison. False if that was done before, or if it is another block by now.
  bool unseal(bool overrun = false) {
    const auto unsealed = [&](Entry entry) {
      return (overrun ? entry.with(Entry::overrun, true) : entry).with(Entry::sealed, false);
    };
    Entry seen = std::exchange(entry_, unsealed(entry_));
    while (seen[Entry::sealed] && seen[Entry::state] == state() && seen[Entry::site] == entry_[Entry::site]) {
      if (cell_->compare_exchange_weak(seen, unsealed(seen))) return true;
    }
    return false;
  }

  /// The same for a freed block, by the thread that is about to reuse its memory.
  void replace_with_unsealed() const { cell_->store(entry_.with(Entry::sealed, false), std::memory_order_release); }

  // These are for the thread that has seized the block.
  void replace(Entry entry) const { cell_->store(entry, std::memory_order_release); }
  void revive() const { settle(entry_.with(Entry::state, State::live).with(Entry::ticket, 0)); }
  void free_seized(capture::StackId by, bool is_poisoned) const { settle(entry_.freed(by, is_poisoned)); }

  /// For the backing allocator's realloc, which may free the address, and let another thread have it, before it
  /// returns. `end_loan` then ends the seizure.
  void begin_loan(std::uint16_t ticket) {
    BT_ASSERT(ticket != 0);
    settle(entry_ = entry_.with(Entry::ticket, ticket));
  }
  /// Unless a new block has taken the entry meanwhile.
  void end_loan(State outcome, capture::StackId freed_by) const {
    const Entry changed = outcome == State::freed ? entry_.freed(freed_by, false) : Entry{};
    for (Entry seen = entry_; seen[Entry::state] == State::seized && seen[Entry::ticket] == entry_[Entry::ticket] &&
                              !cell_->compare_exchange_weak(seen, changed);) {
    }
  }

 private:
  bool try_change(Entry changed) {
    BT_ASSERT(cell_ != nullptr);
    if (__libc_single_threaded != 0) {
      std::atomic_signal_fence(std::memory_order_release);  // The poison comes first, for a handler that scans.
      cell_->store(changed, std::memory_order_relaxed);
    } else if (Entry expected = entry_; !cell_->compare_exchange_strong(expected, changed, std::memory_order_acq_rel)) {
      return false;
    }
    entry_ = changed;
    return true;
  }

  void settle(Entry changed) const {
    BT_ASSERT(state() == State::seized && reloaded().state() == State::seized);
    cell_->store(changed, std::memory_order_release);
  }

  Address address_ = 0;
  std::size_t size_ = 0;
  Entry entry_;
  std::atomic<Entry>* cell_ = nullptr;
};

/// What a new block is to be like.
struct Request {
  std::size_t size = 0;
  std::size_t alignment = alignof(std::max_align_t);  ///< A power of two.
  /// All of it must be zero. Otherwise its first 128 KiB get the heap's Fill.
  bool zeroed = false;
};

/// What a freed block counts for in a quarantine, on top of its size. It also bounds their number.
inline constexpr std::size_t quarantine_overhead = 64;

/// Memory that does not come from the backing allocator.
struct Usage {
  std::size_t held = 0;  ///< It may have pages.
  std::size_t used = 0;  ///< By live blocks.
};

/// Which blocks must be among those visited.
enum class Since : std::uint8_t { start, fork };

}  // namespace bt::heap
