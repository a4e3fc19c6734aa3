#include "capture/growing_cache.hpp"

#include <doctest/doctest.h>

#include <thread>

namespace bt::capture {

TEST_CASE("a word that was erased stays so, while another thread inserts beside it") {
  constexpr std::uint64_t doomed = 1;
  GrowingCache<std::uint64_t, 2, 1, 1> cache;
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) cache.insert(0, 2);
  });

  std::size_t came_back = 0;
  for (int round = 0; round < 200000; ++round) {
    cache.bucket(0)[0] = doomed;
    for (auto& way : cache.bucket(0)) {
      if (way == doomed) way = 0;
    }
    if (cache.bucket(0)[0] == doomed || cache.bucket(0)[1] == doomed) ++came_back;
  }
  CHECK(came_back == 0);
}

}  // namespace bt::capture
