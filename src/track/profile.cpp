#include "track/profile.hpp"

#include <memory>

namespace bt::track {

void Profile::start(heap::SiteId first_site) {
  first_site_ = std::max(first_site, heap::SiteId{1});
  size_ = peak_ = plotted_size_ = 0;
  is_plotting_ = false;
  timeline_ = Timeline(os::now());
  std::construct_at(&threads_);
  own = nullptr;
}

Profile::ThreadCounters* Profile::adopt_counters() {
  const os::Address thread_pointer = os::cpu::thread_pointer();
  const os::Lock lock(mutex_);
  for (std::uint32_t i = threads_.size(); i-- > 0;) {
    if (threads_[i]->thread_pointer != thread_pointer) continue;
    threads_[i]->newest = 0;
    return own = threads_[i];
  }
  auto* const thread = arena_.make<ThreadCounters>(1, os::Arena::Use::sparse);
  if (thread == nullptr || threads_.add(thread, arena_) == nullptr) return nullptr;
  thread->thread_pointer = thread_pointer;
  return own = thread;
}

Profile::Counter* Profile::add_chunk(ThreadCounters& thread, std::size_t index) {
  const os::Lock lock(mutex_);
  if (index >= thread.chunks.size()) {
    const std::size_t size = std::bit_ceil(index + 8);
    auto* const longer = arena_.make<Counter*>(size, os::Arena::Use::sparse);
    if (longer == nullptr) return nullptr;
    std::ranges::copy(thread.chunks, longer);
    thread.chunks = {longer, size};
  }
  if (thread.chunks[index] == nullptr) {
    thread.chunks[index] = static_cast<Counter*>(
        arena_.allocate(counters_in_chunk * sizeof(Counter), os::cpu::cache_line_size, os::Arena::Use::sparse));
  }
  return thread.chunks[index];
}

void Profile::share(ThreadCounters& thread) {
  const std::int64_t change = std::exchange(thread.unshared, 0);
  const std::int64_t size = size_.fetch_add(change, std::memory_order_relaxed) + change;
  note_size(size);
  // Reading the clock is a system call.
  const std::int64_t plotted = plotted_size_.load(std::memory_order_relaxed);
  if (std::abs(size - plotted) < plotted / 100 || is_plotting_.exchange(true, std::memory_order_acquire)) return;
  plotted_size_.store(size, std::memory_order_relaxed);
  timeline_.add(os::now(), static_cast<std::uint64_t>(std::max<std::int64_t>(size, 0)));
  is_plotting_.store(false, std::memory_order_release);
}

Profile::Summary Profile::sum_up(heap::SiteId end) {
  std::int64_t size = size_;
  threads_.for_each([&](const ThreadCounters* thread) { size += thread->unshared; });
  note_size(size);

  Summary summary{.timeline = timeline_};
  summary.timeline.add(os::now(), static_cast<std::uint64_t>(std::max<std::int64_t>(size, 0)));
  if (!summary.tallies.resize(static_cast<std::size_t>(end))) return summary;
  threads_.for_each([&](const ThreadCounters* thread) {
    for (std::size_t site = 0; site < std::min(summary.tallies.size(), thread->chunks.size() * counters_in_chunk);
         ++site) {
      const Counter* const chunk = thread->chunks[site / counters_in_chunk];
      if (chunk == nullptr) continue;
      Counter counter = chunk[site % counters_in_chunk];
      if (counter.peak_number != peak_number_) counter.tally.at_peak = counter.live;
      summary.tallies[site] += counter.tally;
    }
  });
  // A thread may have been stopped between making a block and counting it.
  for (snapshot::Tally& tally : summary.tallies) {
    if (tally.at_peak.blocks > tally.allocated.blocks || tally.at_peak.bytes > tally.allocated.bytes)
      tally.at_peak = {};
  }
  return summary;
}

}  // namespace bt::track
