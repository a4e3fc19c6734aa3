#pragma once

#include <sys/single_threaded.h>

#include <atomic>
#include <span>

#include "heap/block.hpp"
#include "os/arena.hpp"
#include "os/mutex.hpp"
#include "os/stable_list.hpp"
#include "os/vector.hpp"
#include "snapshot/records.hpp"
#include "track/timeline.hpp"

namespace bt::track {

/// Counts each site's allocations, and what it held at the heap's peak. A process has one that is started.
///
/// Each thread has counters of its own, and adds to the heap's size only when its share has changed by a step. A new
/// peak costs one store: it gets a number, and a counter that is about to change first keeps its value for that number.
class Profile {
 public:
  constexpr Profile() = default;
  /// Blocks from earlier sites do not count. It starts afresh in a forked child.
  void start(heap::SiteId first_site);

  [[gnu::always_inline]] void count_allocation(os::Range block, heap::SiteId site) {
    ThreadCounters* const thread = own_counters();
    Counter* const counter = thread != nullptr ? find_counter(*thread, site) : nullptr;
    if (counter == nullptr) return;
    counter->tally.allocated += {block.size(), 1};
    counter->live += {block.size(), 1};
    thread->newest = block.begin;
    thread->unshared += static_cast<std::int64_t>(block.size());
    if (__libc_single_threaded != 0) note_size(size_.load(std::memory_order_relaxed) + thread->unshared);
    if (thread->unshared >= step) share(*thread);
  }

  [[gnu::always_inline]] void count_free(os::Range block, heap::SiteId site) {
    ThreadCounters* const thread = own_counters();
    Counter* const counter = thread != nullptr ? find_counter(*thread, site) : nullptr;
    if (counter == nullptr) return;
    counter->tally.temporary += thread->newest == block.begin ? 1 : 0;
    counter->live += {0 - block.size(), ~std::uint64_t{0}};
    thread->unshared -= static_cast<std::int64_t>(block.size());
    if (thread->unshared <= -step) share(*thread);
  }

  struct Summary {
    os::Vector<snapshot::Tally> tallies;  ///< By site.
    Timeline timeline;
  };
  /// With other threads stopped.
  Summary sum_up(heap::SiteId end);

 private:
  static constexpr std::int64_t step = 32 << 10;
  static constexpr std::size_t counters_in_chunk = 16;

  /// One thread's. `live` wraps around where it frees what others allocated.
  struct Counter {
    snapshot::Tally tally;
    snapshot::Amount live;
    std::uint64_t peak_number;  ///< Of `tally.at_peak`.
  };

  /// They pass to the next thread that gets the same control block.
  struct alignas(os::cpu::cache_line_size) ThreadCounters {
    os::Address thread_pointer;
    os::Address newest;
    std::int64_t unshared;
    /// An outgrown list stays valid, since a signal handler may have interrupted its reader.
    std::span<Counter*> chunks;
  };

  [[gnu::always_inline]] ThreadCounters* own_counters() { return own != nullptr ? own : adopt_counters(); }
  ThreadCounters* adopt_counters();

  [[gnu::always_inline]] Counter* find_counter(ThreadCounters& thread, heap::SiteId site) {
    if (site < first_site_) return nullptr;
    const std::size_t index = static_cast<std::size_t>(site) / counters_in_chunk;
    Counter* chunk = index < thread.chunks.size() ? thread.chunks[index] : nullptr;
    if (chunk == nullptr) [[unlikely]]
      chunk = add_chunk(thread, index);
    if (chunk == nullptr) return nullptr;
    Counter& counter = chunk[static_cast<std::size_t>(site) % counters_in_chunk];
    if (const std::uint64_t number = peak_number_.load(std::memory_order_relaxed); counter.peak_number != number) {
      counter.tally.at_peak = counter.live;
      counter.peak_number = number;
    }
    return &counter;
  }
  Counter* add_chunk(ThreadCounters& thread, std::size_t index);

  /// Two threads may both take theirs for the greater. They then differ by less than their steps.
  [[gnu::always_inline]] void note_size(std::int64_t size) {
    if (size <= peak_.load(std::memory_order_relaxed)) return;
    peak_.store(size, std::memory_order_relaxed);
    peak_number_.store(peak_number_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  void share(ThreadCounters& thread);

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local ThreadCounters* own = nullptr;

  heap::SiteId first_site_ = heap::SiteId::none;
  std::atomic<std::uint64_t> peak_number_ = 0;

  alignas(os::cpu::cache_line_size) std::atomic<std::int64_t> size_ = 0;
  std::atomic<std::int64_t> peak_ = 0;
  std::atomic<std::int64_t> plotted_size_ = 0;
  std::atomic<bool> is_plotting_ = false;
  Timeline timeline_;

  os::Mutex mutex_;
  os::Arena arena_;
  os::StableList<ThreadCounters*> threads_;
};

}  // namespace bt::track
