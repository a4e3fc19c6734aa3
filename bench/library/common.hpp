#pragma once

#include <algorithm>
#include <ctime>
#include <vector>

namespace bt::bench {

using Work = void(void* context);

/// Calls `work` under `Depth` frames of distinct functions and sizes.
template <unsigned Depth>
[[gnu::noinline]] static void descend(Work* work, void* context) {
  volatile char room[8 * Depth + 1];
  room[0] = 0;
  if constexpr (Depth == 0) {
    work(context);
  } else {
    descend<Depth - 1>(work, context);
  }
  room[0] = room[0] == 0 ? 1 : 0;
}

/// The CPU time of all threads.
inline double cpu_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace bt::bench
