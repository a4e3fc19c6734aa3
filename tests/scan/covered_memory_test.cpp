#include "scan/covered_memory.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "support/property.hpp"

namespace bt::scan {

using test::any_below;

TEST_CASE("covered memory has the whole lines of a range, and not its ragged ends") {
  CoveredMemory covered;
  CHECK(!covered.contains(0));
  covered.add({4090, 20000});
  CHECK(!covered.contains(4095));
  CHECK(covered.contains(4096));
  CHECK(covered.contains(12345));
  CHECK(covered.contains(19967));
  CHECK(!covered.contains(19968));
}

TEST_CASE("covered memory never has an address that it was not given, whichever spans share a place") {
  test::check_property([] {
    const auto any_address = [] { return (any_below(4) << 32) + any_below(1 << 20); };
    CoveredMemory covered;
    std::vector<os::Range> given;
    for (std::size_t i = any_below(40); i > 0; --i) {
      const os::Address begin = any_address();
      covered.add(given.emplace_back(os::Range{begin, begin + any_below(30000)}));
    }
    std::vector<os::Address> probes;
    for (const os::Range range : given) probes.insert(probes.end(), {range.begin - 1, range.end, any_address()});
    for (const os::Address probe : probes) {
      const bool was_given = std::ranges::any_of(given, [&](os::Range range) { return range.contains(probe); });
      RC_ASSERT((was_given || !covered.contains(probe)));
    }
  });
}

}  // namespace bt::scan
