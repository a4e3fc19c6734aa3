#include <doctest/doctest.h>

#include "library/helpers.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

using backtrack::BadFree;

struct Tracked {
  Tracked() = default;
  Tracked(const Tracked&) = delete;
  ~Tracked() { tracker.free_all(); }

  BadFree only_bad_free() const {
    REQUIRE(tracker.bad_frees().size() == 1);
    return tracker.bad_frees().front();
  }
  void free_first() { tracker.deallocate(block, 40, 8); }
  void free_again() { tracker.deallocate(block, 40, 8); }

  CountingResource backing;
  CountingResource bookkeeping;
  backtrack::TrackingAllocator tracker{&backing, &bookkeeping};
  char* block = static_cast<char*>(tracker.allocate(40, 8));
};

}  // namespace

TEST_CASE_FIXTURE(Tracked, "a double free is ignored, and has all three stacks") {
  free_first();
  free_again();
  const BadFree bad = only_bad_free();
  CHECK(bad.kind == BadFree::Kind::double_free);
  CHECK(bad.memory == block);
  CHECK(functions_of(bad.trace).at(1) == "free_again");
  CHECK(functions_of(bad.first_free.value()).at(1) == "free_first");
  CHECK(bad.block.value().size == 40);
  CHECK(tracker.stats().free_count == 1);
  CHECK(contains(tracker.results(), "a block of 40 B (ignored"));
}

TEST_CASE_FIXTURE(Tracked, "only the last 256 frees are remembered") {
  std::vector<void*> others(600);
  for (void*& other : others) other = tracker.allocate(1);
  for (void* other : others) tracker.deallocate(other, 1);
  tracker.deallocate(others[600 - 256], 1);
  tracker.deallocate(others[600 - 257], 1);
  CHECK(tracker.bad_frees().at(0).kind == BadFree::Kind::double_free);
  CHECK(tracker.bad_frees().at(1).kind == BadFree::Kind::unknown_pointer);
}

TEST_CASE_FIXTURE(Tracked, "stray pointers never reach the backing resource") {
  BadFree::Kind expected = BadFree::Kind::interior_pointer;
  SUBCASE("into a block") { tracker.deallocate(block + 39, 40, 8); }
  SUBCASE("to resize") { CHECK(tracker.resize(block + 1, 40, 50, 8) == nullptr); }
  SUBCASE("past a block") {
    expected = BadFree::Kind::unknown_pointer;
    tracker.deallocate(block + 40, 40, 8);
  }
  CHECK(only_bad_free().kind == expected);
  CHECK(only_bad_free().block.has_value() == (expected == BadFree::Kind::interior_pointer));
  CHECK((backing.blocks == 1 && tracker.stats().free_count == 0));
}

TEST_CASE_FIXTURE(Tracked, "after a wrong size or alignment, the block is released as what it is") {
  BadFree::Kind expected = BadFree::Kind::mismatched_size;
  SUBCASE("size") { tracker.deallocate(block, 41, 8); }
  SUBCASE("size, in resize") { tracker.deallocate(tracker.resize(block, 4000, 5000, 8), 5000, 8); }
  SUBCASE("alignment") {
    expected = BadFree::Kind::mismatched_alignment;
    tracker.deallocate(block, 40, 64);
  }
  CHECK(only_bad_free().kind == expected);
  CHECK((backing.bytes == 0 && tracker.stats().current_bytes == 0));
}

TEST_CASE_FIXTURE(Tracked, "a callback takes the place of collecting, and may use the tracker") {
  int calls = 0;
  tracker.on_bad_free([&](const BadFree& bad) {
    tracker.deallocate(tracker.allocate(1), 1);
    if (++calls == 1) return;
    tracker.on_bad_free(nullptr);
    backtrack::collect_bad_free(bad);
  });
  tracker.deallocate(&calls, 4);
  CHECK(tracker.bad_frees().empty());
  tracker.deallocate(&calls, 4);
  tracker.deallocate(&calls, 4);
  CHECK(calls == 2);
  CHECK(tracker.bad_frees().size() == 2);
}

TEST_CASE_FIXTURE(Tracked, "a bad free that cannot be recorded is still in the report") {
  bookkeeping.failing = true;
  free_first();
  free_again();
  CHECK(contains(tracker.results(), "no room to record 1 bad free"));
}

}  // namespace bt::test
