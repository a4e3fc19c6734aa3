// A memory resource that knows where each of its blocks was allocated.
//
// A block costs a trace and an entry in a hash map, about 200 bytes. Each call costs a capture and one mutex.
#pragma once

#include <backtrack/export.hpp>
#include <backtrack/resolve.hpp>
#include <backtrack/trace.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

namespace backtrack {

class TrackingAllocator;

/// A block, and the call that made it.
struct Allocation {
  enum class Mode : std::uint8_t { allocate, resize };

  void* memory = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 0;
  Mode mode = Mode::allocate;
  Trace trace;
};

/// A call of `deallocate` or `resize` that did not fit a live block.
struct BadFree {
  /// The first three are ignored, and never reach the backing resource. After a mismatch the block is released, with
  /// its true size and alignment.
  enum class Kind : std::uint8_t {
    double_free,  ///< It is one of the last 256 blocks that were freed. An older one is an unknown pointer.
    unknown_pointer,
    interior_pointer,
    mismatched_size,
    mismatched_alignment,
  };

  Kind kind = Kind::unknown_pointer;
  void* memory = nullptr;     ///< As passed.
  std::size_t size = 0;       ///< As passed.
  std::size_t alignment = 0;  ///< As passed.
  Trace trace;
  std::optional<Allocation> block;  ///< The block that `memory` is or was in.
  std::optional<Trace> first_free;  ///< For a double free.
  TrackingAllocator* tracker = nullptr;
};

/// A write past the end of a block, which was noticed afterwards.
struct HeapError {
  Allocation block;
  std::size_t offset = 0;  ///< Of the first byte that was damaged, from the block's start.
  Trace trace;             ///< Of the call that noticed.
  TrackingAllocator* tracker = nullptr;
};

/// Stock callbacks for `on_bad_free`, which one's own may call too. The first is the default: it adds to `bad_frees()`.
BACKTRACK_API void collect_bad_free(const BadFree& bad) noexcept;
/// Prints the bad free with its stacks to stderr, and aborts.
[[noreturn]] BACKTRACK_API void abort_on_bad_free(const BadFree& bad) noexcept;

/// Bytes are as requested. A resize counts as a free and an allocation, and an ignored free as nothing.
struct Stats {
  std::uint64_t total_allocated_bytes = 0;
  std::uint64_t allocation_count = 0;
  std::uint64_t total_freed_bytes = 0;
  std::uint64_t free_count = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t current_bytes = 0;

  friend bool operator==(const Stats&, const Stats&) = default;
};

/// Safe across threads. It calls both of its resources under its lock, so they need not be.
/// If either throws, the exception is passed on, and the blocks and counters are as they were.
class BACKTRACK_API TrackingAllocator : public std::pmr::memory_resource {
 public:
  /// `backing` serves the blocks, and `bookkeeping` their records. Both must outlive it. It allocates nothing yet.
  explicit TrackingAllocator(std::pmr::memory_resource* backing = std::pmr::get_default_resource(),
                             std::pmr::memory_resource* bookkeeping = std::pmr::new_delete_resource(),
                             Unwinder unwinder = Unwinder::fast) noexcept;
  TrackingAllocator(const TrackingAllocator&) = delete;
  TrackingAllocator& operator=(const TrackingAllocator&) = delete;
  /// Leaves live blocks allocated in the backing resource, since somebody may still be using them.
  ~TrackingAllocator() override;

  /// Moves a block's bytes to a new one of `new_size`. The old one is checked as by `deallocate`: if that would ignore
  /// it, the result is null. With null for `memory`, it only allocates.
  [[nodiscard]] void* resize(void* memory, std::size_t old_size, std::size_t new_size,
                             std::size_t alignment = alignof(std::max_align_t));
  /// Deallocates every live block. Call it before an arena behind the tracker is released.
  void free_all();

  [[nodiscard]] Stats stats() const;
  /// The live blocks, oldest first.
  [[nodiscard]] std::vector<Allocation> allocations() const;
  /// Those that were collected, oldest first.
  [[nodiscard]] std::vector<BadFree> bad_frees() const;

  /// Sets what is told of each bad free; an empty one goes back to collecting. It runs on the freeing thread and
  /// outside the lock, so it may use the tracker, and may run on several threads at once.
  void on_bad_free(std::function<void(const BadFree&)> callback);

  /// From now on, each new block is filled with junk, has a canary of 16 bytes after it, and is filled with other junk
  /// when it is freed. The canary is checked then. `callback` is told of damage, as that of `on_bad_free` is; without
  /// one, it is added to `heap_errors()`.
  void detect_heap_errors(std::function<void(const HeapError&)> callback = {});
  /// Checks the canaries of the live blocks now. Their memory must still be there.
  void check_canaries();
  /// Those that were collected, oldest first.
  [[nodiscard]] std::vector<HeapError> heap_errors() const;

  /// The report of the live blocks, as leaks, and of the collected bad frees and heap errors.
  [[nodiscard]] std::string results(Style style = Style::brief) const;
  /// Writes that report to stderr.
  void print_results(Style style = Style::brief) const;
  /// Has the destructor print it.
  void print_results_on_destruction(Style style = Style::brief);

  /// Forgets the blocks, without freeing them, and the collected errors, and zeroes `current_bytes`.
  void clear();
  /// Clears, and zeroes the other counters too.
  void reset();

 private:
  struct State;
  friend void collect_bad_free(const BadFree& bad) noexcept;

  void* do_allocate(std::size_t size, std::size_t alignment) override;
  void do_deallocate(void* memory, std::size_t size, std::size_t alignment) override;
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override;
  State& state() const noexcept;

  alignas(std::max_align_t) mutable std::byte storage_[512];
};

}  // namespace backtrack
