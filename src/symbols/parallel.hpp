#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace bt::symbols {

/// Calls `work` with each number below `count`, on this thread and on others that end before it returns.
template <class Work>
void in_parallel(std::size_t count, Work work) {
  std::atomic<std::size_t> next = 0;
  const auto work_until_done = [&] {
    for (std::size_t number = next++; number < count; number = next++) work(number);
  };

  // With both policies, a worker that cannot get a thread is deferred instead of failing, and then finds nothing to do.
  const std::size_t threads = std::min<std::size_t>(count, std::thread::hardware_concurrency());
  std::vector<std::future<void>> workers;
  for (std::size_t started = 1; started < threads; ++started) {
    workers.push_back(std::async(std::launch::async | std::launch::deferred, work_until_done));
  }
  work_until_done();
  for (auto& worker : workers) worker.get();
}

}  // namespace bt::symbols
