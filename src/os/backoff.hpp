#pragma once

#include <atomic>

namespace bt::os {

/// Keeps a process that is out of memory from paying for a failed attempt, with its system calls, at every malloc.
class Backoff {
 public:
  /// Returns `attempt()`. For a while after that was null, it returns null without trying.
  auto run(auto&& attempt) -> decltype(attempt()) {
    constexpr unsigned pause = 256;
    if (const unsigned left = skips_.load(std::memory_order_relaxed); left != 0) {
      skips_.store(left - 1, std::memory_order_relaxed);
      return nullptr;
    }
    auto* const result = attempt();
    if (result == nullptr) skips_.store(pause, std::memory_order_relaxed);
    return result;
  }

  /// To be called when memory is freed.
  void reset() {
    if (skips_.load(std::memory_order_relaxed) != 0) skips_.store(0, std::memory_order_relaxed);
  }

 private:
  std::atomic<unsigned> skips_ = 0;
};

}  // namespace bt::os
