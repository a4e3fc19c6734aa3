#include "symbols/range_map.hpp"

#include <doctest/doctest.h>

#include "support/property.hpp"

namespace bt::symbols::test {

TEST_CASE("a range map agrees with a search of every range") {
  bt::test::check_property([] {
    std::vector<RangeMap<int>::Entry> entries;
    for (int value = *rc::gen::inRange(0, 30); value > 0; --value) {
      const auto low = *rc::gen::inRange<Address>(0, 60);
      entries.push_back({{low, low + *rc::gen::inRange<Address>(0, 40)}, value});
    }
    const RangeMap<int> map(entries);
    for (Address address = 0; address < 100; ++address) {
      int least = 0;
      for (const auto& entry : entries) least = entry.range.contains(address) ? entry.value : least;
      const int* found = map.find(address);
      RC_ASSERT((found ? *found : 0) == least);
    }
  });
}

}  // namespace bt::symbols::test
