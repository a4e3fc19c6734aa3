#include "track/quarantine.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "support/property.hpp"

namespace bt::track {
namespace {

using test::any_below;

/// The quarantine never reads a block, so any number will do for one.
std::vector<os::Address> released;

std::unique_ptr<Quarantine> quarantine_of(std::size_t budget) {
  released.clear();
  auto quarantine = std::make_unique<Quarantine>();
  quarantine->start(budget, [](void* block) { released.push_back(os::address_of(block)); });
  return quarantine;
}

}  // namespace

TEST_CASE("blocks leave the quarantine oldest first, and one too large for it at once") {
  const auto quarantine = quarantine_of(1000);
  for (const os::Address block : {100U, 200U, 300U}) quarantine->hold(block, 236, Kind::none);
  CHECK(released.empty());
  quarantine->hold(400, 500, Kind::none);
  quarantine->hold(500, 436, Kind::none);
  CHECK(released == std::vector<os::Address>{400, 100, 200});
  CHECK(quarantine->drain());
  CHECK(released == std::vector<os::Address>{400, 100, 200, 300, 500});
  CHECK(!quarantine->drain());
}

TEST_CASE("a block is a spare only once it has served its time, and only for its own kind") {
  const auto quarantine = quarantine_of(1000);
  quarantine->hold(100, 436, Kind{7});
  quarantine->hold(200, 436, Kind{7});
  CHECK(quarantine->take_spare(Kind{7}) == nullptr);
  quarantine->hold(300, 436, Kind{8});
  CHECK(quarantine->take_spare(Kind{8}) == nullptr);
  CHECK(quarantine->take_spare(Kind::none) == nullptr);
  CHECK(os::address_of(quarantine->take_spare(Kind{7})) == 100);
  CHECK(quarantine->take_spare(Kind{7}) == nullptr);
  CHECK(released.empty());
}

TEST_CASE("each block comes out of the quarantine once, as a spare of its kind or released") {
  test::check_property([] {
    const auto quarantine = quarantine_of(*rc::gen::element<std::size_t>(0, 200, 1000, 4096));
    const std::uint32_t kinds = *rc::gen::element(2U, 10U, 1000U);
    std::map<os::Address, Kind> inside;
    for (os::Address block = 16; block < 8000; block += 16) {
      const auto kind = static_cast<Kind>(any_below(kinds));
      if (any_below(3) != 0) {
        inside[block] = kind;
        quarantine->hold(block, any_below(300), kind);
      } else if (const os::Address spare = os::address_of(quarantine->take_spare(kind)); spare != 0) {
        RC_ASSERT((kind != Kind::none && inside.at(spare) == kind));
        inside.erase(spare);
      }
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
  constexpr auto come_out = [](void* block) { ++times_out[os::address_of(block) - 1]; };

  const auto quarantine = std::make_unique<Quarantine>();
  quarantine->start(1000, come_out);
  std::vector<std::jthread> threads;
  for (std::size_t first = 1; first <= times_out.size(); first += blocks_each) {
    threads.emplace_back([&quarantine, come_out, first] {
      for (os::Address block = first; block < first + blocks_each; ++block) {
        quarantine->hold(block, 16, Kind{static_cast<std::uint32_t>(block % 5)});
        if (void* const spare = quarantine->take_spare(Kind{static_cast<std::uint32_t>(block % 3)})) come_out(spare);
        if (block % 400 == 0) quarantine->drain();
      }
    });
  }
  threads.clear();
  quarantine->drain();
  CHECK(std::ranges::all_of(times_out, [](const std::atomic<int>& times) { return times == 1; }));
}

}  // namespace bt::track
