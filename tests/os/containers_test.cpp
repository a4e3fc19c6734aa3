#include <doctest/doctest.h>

#include <bitset>
#include <vector>

#include "os/hash_map.hpp"
#include "os/range_set.hpp"
#include "os/stable_list.hpp"
#include "support/property.hpp"

namespace bt::os {

TEST_CASE("a range set holds what a set of bits does") {
  test::check_property([] {
    constexpr Address size = 64;
    const auto any_range = [] {
      const auto any_address = rc::gen::resize(100, rc::gen::inRange<Address>(0, size));
      return Range{*any_address, *any_address};
    };
    RangeSet set;
    std::bitset<size> model;
    for (int step = 0; step < 12; ++step) {
      const Range range = any_range();
      const bool adds = *rc::gen::arbitrary<bool>();
      adds ? set.add(range) : set.remove(range);
      for (Address at = range.begin; at < range.end; ++at) model[at] = adds;
    }

    const Range asked = any_range();
    std::bitset<size> inside;
    std::bitset<size> outside;
    const auto note_in = [](std::bitset<size>& bits) {
      return [&](Range part) {
        for (Address at = part.begin; at < part.end; ++at) bits.flip(at);
      };
    };
    set.for_each_inside(asked, note_in(inside));
    set.for_each_outside(asked, note_in(outside));
    for (Address at = 0; at < size; ++at) {
      RC_ASSERT(set.contains(at) == model.test(at));
      RC_ASSERT(inside.test(at) == (asked.contains(at) && model.test(at)));
      RC_ASSERT(outside.test(at) == (asked.contains(at) && !model.test(at)));
    }
  });
}

TEST_CASE("a hash map finds all that it was given, through many growths") {
  HashMap<std::uint64_t> map;
  for (std::uint64_t key = 0; key < 20000; ++key) map.insert(key << 20, key);
  std::uint64_t right = 0;
  for (std::uint64_t key = 0; key < 20000; ++key)
    right += *map.find(key << 20) == key && map.find(key << 20 | 1) == nullptr ? 1U : 0U;
  CHECK(right == 20000);
}

TEST_CASE("a stable list never moves its items") {
  Arena arena;
  StableList<std::uint32_t> list;
  std::vector<const std::uint32_t*> places;
  places.reserve(5000);
  for (std::uint32_t i = 0; i < 5000; ++i) places.push_back(list.add(i, arena));
  std::uint32_t right = 0;
  for (std::uint32_t i = 0; i < 5000; ++i) right += &list[i] == places[i] && list[i] == i ? 1U : 0U;
  CHECK(right == 5000);
}

TEST_CASE("memory that is refused is counted, and the container stays as it was") {
  Vector<char> bytes;
  bytes.push_back('a');
  const std::size_t before = refusals();
  CHECK(!bytes.resize(std::size_t{1} << 60));
  CHECK(refusals() == before + 1);
  CHECK(std::string_view(bytes.data(), bytes.size()) == "a");
}

}  // namespace bt::os
