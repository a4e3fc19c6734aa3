#include "capture/stack_table.hpp"

#include <doctest/doctest.h>

#include <array>
#include <thread>
#include <vector>

namespace bt::capture {
namespace {

std::array<Address, 3> frames_of(std::size_t number) { return {0x1000 + number % 7, 0x2000 + number, 0x3000}; }

}  // namespace

TEST_CASE("threads that race to add the same stacks all get the same ones") {
  constexpr std::size_t count = 5000;
  StackTable table;
  std::array<std::vector<const Stack*>, 4> found;
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (std::vector<const Stack*>& stacks : found) {
      threads.emplace_back([&] {
        for (std::size_t i = 0; i < count; ++i) stacks.push_back(table.intern({.frames = frames_of(i)}));
      });
    }
  }
  CHECK(table.next_id() == StackId{count + 1});
  CHECK(std::ranges::count(found, found[0]) == found.size());
  CHECK(std::ranges::equal(found[0][77]->frames(), frames_of(77), {}, &Slot::value));
  CHECK(&table[found[0][77]->id] == found[0][77]);
}

TEST_CASE("the tag and the cut are part of a stack") {
  StackTable table;
  const Stack* plain = table.intern({.frames = frames_of(1)});
  CHECK(table.intern({.frames = frames_of(1), .tag = Tag{1}}) != plain);
  CHECK(table.intern({.frames = frames_of(1), .truncated = true}) != plain);
  CHECK(table.intern({.frames = frames_of(1)}) == plain);
}

TEST_CASE("after code is unloaded, its addresses make new stacks and the old ones stay") {
  StackTable table;
  const Stack* in_plugin = table.intern({.frames = frames_of(1)});
  const Stack* elsewhere = table.intern({.frames = frames_of(100)});
  table.retire({0x2000, 0x2010}, StackId{1});
  CHECK(table.intern({.frames = frames_of(1)}) != in_plugin);
  CHECK(table.intern({.frames = frames_of(100)}) == elsewhere);
  CHECK(std::ranges::equal(in_plugin->frames(), frames_of(1), {}, &Slot::value));
}

TEST_CASE("past its budget, the table cuts new stacks to one frame and says so") {
  StackTable table;
  const Stack* early = table.intern({.frames = frames_of(0)}, 1);
  CHECK(!table.overflowed());
  const Stack* late = table.intern({.frames = frames_of(1)}, 1);
  CHECK(late->frames().size() == 1);
  CHECK(late->truncated);
  CHECK(table.overflowed());
  CHECK(table.intern({.frames = frames_of(0)}, 1) == early);
}

}  // namespace bt::capture
