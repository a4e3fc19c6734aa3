// What a TrackingAllocator knows of its blocks, and its dealings with the backing resource. One thread at a time.
#pragma once

#include <array>
#include <backtrack/tracking_allocator.hpp>
#include <memory_resource>
#include <optional>
#include <vector>

#include "snapshot/vocabulary.hpp"

namespace bt::library {

/// In the order of backtrack::BadFree::Kind.
inline constexpr std::array bad_free_kinds{
    snapshot::BadFreeKind::double_free, snapshot::BadFreeKind::unknown_pointer, snapshot::BadFreeKind::interior_pointer,
    snapshot::BadFreeKind::mismatched_size, snapshot::BadFreeKind::mismatched_alignment};

class Ledger {
 public:
  Ledger(std::pmr::memory_resource* backing, std::pmr::memory_resource* bookkeeping)
      : backing_(backing), live_(bookkeeping), freed_(bookkeeping) {}

  /// A call that names a block, with what it says of it.
  struct Free {
    void* memory;
    std::size_t size;
    std::size_t alignment;
    const backtrack::Trace& trace;
  };

  /// What is wrong with it, if anything.
  std::optional<backtrack::BadFree> check(const Free& free) const;

  /// `wanted` lacks its `memory`. If either resource throws, nothing has changed.
  void* allocate(const backtrack::Allocation& wanted);
  /// The same, and moves the live block `old` there.
  void* resize(void* old, const backtrack::Allocation& wanted);
  /// `memory` is a live block.
  void release(void* memory, const backtrack::Trace& trace);
  void release_all(const backtrack::Trace& trace);

  /// New blocks get junk and a canary from now on.
  void use_canaries() { uses_canaries_ = true; }
  /// For a live block, or with null for all. Each block's damage is told once.
  std::vector<backtrack::HeapError> take_damage(void* memory, const backtrack::Trace& trace);

  void forget_blocks();
  void zero_counters() { stats_ = {}; }

  const backtrack::Stats& stats() const { return stats_; }
  /// Oldest first.
  std::vector<backtrack::Allocation> blocks() const;

 private:
  struct Entry {
    backtrack::Allocation block;
    std::uint64_t serial = 0;
    bool has_canary = false;
    bool is_damaged = false;

    std::size_t backing_size() const;
  };
  struct Freed {
    backtrack::Allocation block;
    backtrack::Trace trace;
  };
  static constexpr std::size_t most_freed = 256;

  void* acquire(const backtrack::Allocation& wanted);
  void count_allocation(std::size_t size);
  void count_free(std::size_t size);
  void remember(const Freed& freed) noexcept;
  const Freed* find_freed(const void* memory) const;
  backtrack::BadFree check_wild(const Free& free) const;

  std::pmr::memory_resource* backing_;
  std::pmr::unordered_map<void*, Entry> live_;
  std::uint64_t next_serial_ = 0;
  std::pmr::vector<Freed> freed_;  ///< A ring.
  std::size_t newest_freed_ = 0;
  backtrack::Stats stats_;
  bool uses_canaries_ = false;
};

}  // namespace bt::library
