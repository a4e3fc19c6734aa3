#include "heap/wrapped/block_map.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "support/property.hpp"

namespace bt::heap {
namespace {

using test::any_below;

Entry live(std::uint32_t site) { return Entry{}.with(Entry::state, State::live).with(Entry::site, SiteId{site}); }
bool mark_freed(Block block) { return block.try_free({}); }

/// The map, and a std::map that is told the same.
class Twins {
 public:
  /// Blocks crowd around the boundaries of leaves and branches, and around the sizes at which tiers change.
  void allocate() {
    const Address boundary =
        *rc::gen::element<Address>(1 << 16, 1 << 30, Address{1} << 38, (Address{1} << 47) - (1 << 24));
    const Address address = boundary - 40000 + any_below(*rc::gen::element<Address>(64, 10000)) * 8;
    const std::size_t size = *rc::gen::element<std::size_t>(0, 100, 1020, 5000, 32764, 1 << 20) + any_below(8);
    const os::Range room{address, address + std::max(size, block_spacing)};
    for (const auto& [other, known] : model_) {
      if (!room.clipped_to({other, other + std::max(known.size, block_spacing)}).empty()) return;
    }
    RC_ASSERT(map_->insert(address, size, live(++sites_)));
    model_[address] = {size, sites_};
  }

  void release() {
    if (model_.empty()) return;
    const auto [address, known] = *pick();
    RC_ASSERT(mark_freed(map_->find_live(address)));
    model_.erase(address);
    RC_ASSERT(map_->find_freed(address).label().site == SiteId{known.site});
    RC_ASSERT(!map_->find_live(address));
  }

  void look() {
    if (model_.empty()) return;
    const auto [near, known] = *pick();
    const Address address = near - 40 + *rc::gen::element<Address>(0, known.size / 2, known.size) + any_below(80);
    RC_ASSERT(static_cast<bool>(map_->find_live(address)) == model_.contains(address));
    Address around = 0;
    for (const auto& [start, block] : model_) {
      if (address - start < block.size) around = start;
    }
    RC_ASSERT(map_->find_around(address).address() == around);
  }

  void compare_all() const {
    std::map<Address, Known> listed;
    map_->for_each_live([&](const Block& block) {
      listed[block.address()] = {block.size(), static_cast<std::uint32_t>(block.label().site)};
    });
    RC_ASSERT((listed == model_));
  }

 private:
  struct Known {
    std::size_t size;
    std::uint32_t site;
    bool operator==(const Known&) const = default;
  };

  std::map<Address, Known>::iterator pick() {
    return std::next(model_.begin(), static_cast<long>(any_below(model_.size())));
  }

  std::unique_ptr<BlockMap> map_ = std::make_unique<BlockMap>();
  std::map<Address, Known> model_;
  std::uint32_t sites_ = 0;
};

}  // namespace

TEST_CASE("the map agrees with a simple model") {
  test::check_property([] {
    Twins twins;
    for (int step = 0; step < 120; ++step)
      (twins.**rc::gen::element(&Twins::allocate, &Twins::allocate, &Twins::release, &Twins::look))();
    twins.compare_all();
  });
}

TEST_CASE("a freed block is remembered as the last one at its address, whatever the sizes") {
  const auto map = std::make_unique<BlockMap>();
  std::uint32_t site = 0;
  for (const std::size_t size : {24U, 50000U, 2000U, 50000U, 24U, 2000U}) {
    map->insert(0x10010, size, live(++site));
    mark_freed(map->find_live(0x10010));
    CHECK(map->find_freed(0x10010).size() == size);
  }
}

TEST_CASE("an address that no process has is in no block") {
  const auto map = std::make_unique<BlockMap>();
  for (const Address wild : {Address{0}, Address{1} << 47, ~Address{0}}) {
    CHECK(!map->find_live(wild));
    CHECK(!map->find_around(wild));
    CHECK(!map->find_freed(wild));
  }
  CHECK(!map->insert(Address{1} << 50, 8, live(1)));
}

TEST_CASE("threads share leaves as they insert, and of several that free one block exactly one wins") {
  constexpr std::size_t thread_count = 4;
  constexpr std::size_t block_count = 20000;
  const auto map = std::make_unique<BlockMap>();
  const auto address_of = [](std::size_t i) { return 0x100000 + i * 2048; };
  const auto on_all_threads = [](const auto& work) {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (std::size_t number = 0; number < thread_count; ++number) threads.emplace_back(work, number);
  };

  on_all_threads([&](std::size_t number) {
    for (std::size_t i = number; i < block_count; i += thread_count) map->insert(address_of(i), i % 2000, live(1));
  });
  std::atomic<std::size_t> wins = 0;
  on_all_threads([&](std::size_t /*number*/) {
    for (std::size_t i = 0; i < block_count; ++i) {
      if (const Block block = map->find_live(address_of(i)); block && mark_freed(block)) ++wins;
    }
  });
  CHECK(wins == block_count);
}

}  // namespace bt::heap
