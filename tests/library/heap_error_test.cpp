#include <doctest/doctest.h>

#include <array>
#include <cstring>

#include "library/helpers.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

struct Guarded {
  Guarded() { tracker.detect_heap_errors(); }
  unsigned char* allocate(std::size_t size) { return static_cast<unsigned char*>(tracker.allocate(size, 8)); }

  std::array<std::byte, 4096> memory{};
  std::pmr::monotonic_buffer_resource arena{memory.data(), memory.size()};
  backtrack::TrackingAllocator tracker{&arena};
};

}  // namespace

TEST_CASE_FIXTURE(Guarded, "a tracker that detects heap errors fills fresh and freed blocks with junk") {
  unsigned char* const block = allocate(10);
  CHECK(block[9] == 0xab);
  std::memset(block, 1, 10);
  tracker.deallocate(block, 10, 8);
  CHECK(block[9] == 0xdf);
  CHECK(tracker.heap_errors().empty());
}

TEST_CASE_FIXTURE(Guarded, "an overflow is collected once, and is in the results") {
  unsigned char* const block = allocate(10);
  block[12] = 0;
  tracker.check_canaries();
  tracker.deallocate(block, 10, 8);
  REQUIRE(tracker.heap_errors().size() == 1);
  CHECK(tracker.heap_errors()[0].offset == 12);
  CHECK(tracker.heap_errors()[0].block.memory == block);
  CHECK(contains(tracker.results(), "Write out of bounds, 2 B past the end of a block of 10 B"));
}

TEST_CASE_FIXTURE(Guarded,
                  "the callback hears of overflows at deallocate, resize and free_all, and may use the tracker") {
  std::vector<std::size_t> sizes;
  tracker.detect_heap_errors([&](const backtrack::HeapError& error) {
    sizes.push_back(error.block.size);
    CHECK(error.tracker->heap_errors().empty());
  });
  const auto overflowed = [&](std::size_t size) { return std::memset(allocate(size), 0, size + 1); };
  tracker.deallocate(overflowed(1), 1, 8);
  CHECK(tracker.resize(overflowed(2), 2, 20, 8) != nullptr);
  overflowed(3);
  tracker.free_all();
  CHECK(sizes == std::vector<std::size_t>{1, 2, 3});
}

}  // namespace bt::test
