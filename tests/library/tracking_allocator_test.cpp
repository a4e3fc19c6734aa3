#include <doctest/doctest.h>

#include <cstring>
#include <map>
#include <thread>

#include "library/helpers.hpp"
#include "support/process.hpp"
#include "support/property.hpp"

namespace bt::test {
namespace {

using backtrack::Stats;
using backtrack::TrackingAllocator;
using Mode = backtrack::Allocation::Mode;

void* make_block(TrackingAllocator& tracker, std::size_t size) { return tracker.allocate(size, 16); }

}  // namespace

TEST_CASE("live blocks are listed oldest first, each with its size, alignment, mode and trace") {
  TrackingAllocator tracker;
  void* const first = make_block(tracker, 64);
  void* const second = tracker.resize(nullptr, 0, 10, 256);
  const std::vector<backtrack::Allocation> blocks = tracker.allocations();
  REQUIRE(blocks.size() == 2);
  CHECK((blocks[0].memory == first && blocks[0].size == 64 && blocks[0].alignment == 16));
  CHECK((blocks[1].memory == second && blocks[1].size == 10 && blocks[1].alignment == 256));
  CHECK((blocks[0].mode == Mode::allocate && blocks[1].mode == Mode::resize));
  CHECK(functions_of(blocks[0].trace).at(1) == "make_block");
  CHECK(reinterpret_cast<std::uintptr_t>(second) % 256 == 0);
  tracker.free_all();
}

TEST_CASE("the counters agree with a model, whatever is done") {
  check_property([] {
    CountingResource backing;
    TrackingAllocator tracker(&backing);
    std::map<void*, std::size_t> live;
    Stats model;
    for (const unsigned step : *rc::gen::arbitrary<std::vector<unsigned>>()) {
      const std::size_t size = step / 3 % 100;
      const bool frees = step % 3 != 0 && !live.empty();
      const auto [old, old_size] = frees ? std::pair(*live.begin()) : std::pair<void* const, std::size_t>();
      if (frees) {
        live.erase(old);
        model.total_freed_bytes += old_size;
        ++model.free_count;
      }
      if (frees && step % 3 == 1) {
        tracker.deallocate(old, old_size);
      } else {
        live[frees ? tracker.resize(old, old_size, size) : tracker.allocate(size)] = size;
        model.total_allocated_bytes += size;
        ++model.allocation_count;
      }
      model.current_bytes = model.total_allocated_bytes - model.total_freed_bytes;
      model.peak_bytes = std::max(model.peak_bytes, model.current_bytes);
      RC_ASSERT(tracker.stats() == model);
    }
    RC_ASSERT(backing.blocks == live.size());
    tracker.free_all();
    RC_ASSERT(backing.bytes == 0U);
    RC_ASSERT(tracker.stats().free_count == model.allocation_count);
    RC_ASSERT(tracker.bad_frees().empty());
  });
}

TEST_CASE("resize keeps the bytes that fit") {
  TrackingAllocator tracker;
  void* block = std::memcpy(tracker.allocate(6), "hello", 6);
  block = tracker.resize(block, 6, 1000);
  CHECK(std::string_view(static_cast<char*>(block)) == "hello");
  block = tracker.resize(block, 1000, 2);
  CHECK(std::string_view(static_cast<char*>(block), 2) == "he");
  tracker.deallocate(block, 2);
}

TEST_CASE("clear forgets, reset zeroes too, and neither they nor the destructor free") {
  CountingResource backing;
  std::array<void*, 2> blocks{};
  {
    TrackingAllocator tracker(&backing);
    blocks[0] = tracker.allocate(8);
    tracker.deallocate(&backing, 1);
    tracker.clear();
    CHECK((tracker.allocations().empty() && tracker.bad_frees().empty()));
    CHECK(tracker.stats() == Stats{.total_allocated_bytes = 8, .allocation_count = 1, .peak_bytes = 8});
    tracker.reset();
    CHECK(tracker.stats() == Stats{});
    blocks[1] = tracker.allocate(8);
  }
  CHECK(backing.blocks == 2);
  for (void* block : blocks) backing.deallocate(block, 8);
}

TEST_CASE("when either resource fails, nothing changes and no block is lost") {
  CountingResource backing;
  CountingResource bookkeeping;
  {
    TrackingAllocator tracker(&backing, &bookkeeping);
    CHECK(bookkeeping.blocks == 0);
    void* const block = tracker.allocate(8);
    const Stats before = tracker.stats();
    SUBCASE("the backing one") { backing.failing = true; }
    SUBCASE("the bookkeeping one") { bookkeeping.failing = true; }
    CHECK_THROWS_AS(static_cast<void>(tracker.allocate(8)), std::bad_alloc);
    CHECK_THROWS_AS(static_cast<void>(tracker.resize(block, 8, 16)), std::bad_alloc);
    CHECK(tracker.stats() == before);
    CHECK((backing.blocks == 1 && tracker.allocations().size() == 1));
    tracker.deallocate(block, 8);
    CHECK(backing.blocks == 0);
  }
  CHECK(bookkeeping.blocks == 0);
}

TEST_CASE("an arena that is released behind the tracker's back keeps the counters right") {
  std::array<std::byte, 256> buffer{};
  std::pmr::monotonic_buffer_resource arena(buffer.data(), buffer.size());
  TrackingAllocator tracker(&arena);
  void* const first = tracker.allocate(100);
  arena.release();
  REQUIRE(tracker.allocate(40) == first);
  CHECK(tracker.stats().current_bytes == 40);
  CHECK(tracker.allocations().at(0).size == 40);
}

TEST_CASE("threads share a tracker whose resources are not thread-safe") {
  CountingResource backing;
  std::pmr::unsynchronized_pool_resource bookkeeping;
  TrackingAllocator tracker(&backing, &bookkeeping);
  const auto churn = [&] {
    for (std::size_t i = 0; i < 2000; ++i) tracker.deallocate(tracker.resize(tracker.allocate(i), i, 2 * i), 2 * i);
  };
  std::array<std::thread, 4> threads;
  for (std::thread& thread : threads) thread = std::thread(churn);
  for (std::thread& thread : threads) thread.join();
  CHECK(tracker.stats().free_count == 16'000);
  CHECK((tracker.stats().current_bytes == 0 && backing.blocks == 0 && tracker.bad_frees().empty()));
}

TEST_CASE("mimalloc serves any size and alignment, and throws when it cannot") {
  TrackingAllocator tracker(backtrack::mimalloc_resource());
  for (std::size_t alignment = 1; alignment <= 1 << 16; alignment *= 4) {
    for (const std::size_t size : {0U, 1U, 8U, 100U, 100'000U}) {
      void* const block = std::memset(tracker.allocate(size, alignment), 1, size);
      CHECK(reinterpret_cast<std::uintptr_t>(block) % alignment == 0);
    }
  }
  CHECK_THROWS_AS(static_cast<void>(tracker.allocate(std::size_t{1} << 60)), std::bad_alloc);
  tracker.free_all();
}

TEST_CASE("the results are the report, with one record for each place") {
  TrackingAllocator tracker;
  CHECK(tracker.results() == "backtrack: no leaks, no bad frees.\n");
  for (int i = 0; i < 3; ++i) make_block(tracker, 32);
  const std::string text = tracker.results();
  CHECK(contains(text, "make_block"));
  CHECK(contains(text, "backtrack: 1 leak (96 B in 3 blocks), no bad frees.\n"));
  CHECK_FALSE(contains(text, "__libc_start"));
  CHECK(contains(tracker.results(backtrack::Style::full), "/tests/library/tracking_allocator_test.cpp:"));
  tracker.free_all();
}

}  // namespace bt::test
