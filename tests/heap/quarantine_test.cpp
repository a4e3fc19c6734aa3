#include "heap/wrapped/quarantine.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "support/property.hpp"

namespace bt::heap {
namespace {

using test::any_below;

/// The quarantine never reads a block, so any number will do for one.
std::vector<os::Address> released;

std::unique_ptr<Quarantine> quarantine_of(std::size_t budget) {
  released.clear();
  auto quarantine = std::make_unique<Quarantine>();
  quarantine->start(budget, [](void* /*context*/, os::Address block) { released.push_back(block); });
  return quarantine;
}

}  // namespace

TEST_CASE("blocks leave the quarantine oldest first, and one too large for it at once") {
  const auto quarantine = quarantine_of(1000);
  for (const os::Address block : {100U, 200U, 300U}) quarantine->hold({block, block + 236});
  CHECK(released.empty());
  quarantine->hold({400, 900});
  quarantine->hold({500, 936});
  CHECK(released == std::vector<os::Address>{400, 100, 200});
  CHECK(quarantine->drain());
  CHECK(released == std::vector<os::Address>{400, 100, 200, 300, 500});
  CHECK(!quarantine->drain());
}

TEST_CASE("each block comes out of the quarantine once") {
  test::check_property([] {
    const auto quarantine = quarantine_of(*rc::gen::element<std::size_t>(0, 200, 1000, 4096));
    std::set<os::Address> inside;
    for (os::Address block = 16; block < 8000; block += 16) {
      inside.insert(block);
      quarantine->hold({block, block + any_below(300)});
    }
    quarantine->drain();
    for (const os::Address block : released) RC_ASSERT(inside.erase(block) == 1U);
    RC_ASSERT(inside.empty());
  });
}

TEST_CASE("threads that share lanes, and drain them, neither lose a block nor get one twice") {
  constexpr std::size_t thread_count = Quarantine::lane_count + 8;
  constexpr std::size_t blocks_each = 500;
  static std::array<std::atomic<int>, thread_count * blocks_each> times_out;
  constexpr auto come_out = [](void* /*context*/, os::Address block) { ++times_out[block - 1]; };

  const auto quarantine = std::make_unique<Quarantine>();
  quarantine->start(1000, come_out);
  std::vector<std::jthread> threads;
  for (std::size_t first = 1; first <= times_out.size(); first += blocks_each) {
    threads.emplace_back([&quarantine, first] {
      for (os::Address block = first; block < first + blocks_each; ++block) {
        quarantine->hold({block, block + 16});
        if (block % 400 == 0) quarantine->drain();
      }
    });
  }
  threads.clear();
  quarantine->drain();
  CHECK(std::ranges::all_of(times_out, [](const std::atomic<int>& times) { return times == 1; }));
}

}  // namespace bt::heap
