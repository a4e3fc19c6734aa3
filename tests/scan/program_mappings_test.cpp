#include "scan/program_mappings.hpp"

#include <doctest/doctest.h>

#include <vector>

#include "support/property.hpp"

namespace bt::scan {

TEST_CASE("each address belongs to the site that mapped it last, unless it was unmapped since") {
  test::check_property([] {
    constexpr os::Address end = 300;
    ProgramMappings mappings;
    std::vector<heap::SiteId> expected(end + 20);
    for (std::uint32_t step = 1; step < 200; ++step) {
      const os::Address begin = 1 + test::any_below(end - 1);
      const os::Range range{begin, begin + 1 + test::any_below(step % 8 == 0 ? 19 : 3)};
      const heap::SiteId site = test::any_below(2) == 0 ? heap::SiteId{step} : heap::SiteId::none;
      if (site != heap::SiteId::none) {
        mappings.add(range, site);
      } else {
        RC_ASSERT(mappings.remove(range).value_or(ProgramMappings::Piece{}).site == expected[begin]);
      }
      for (os::Address at = range.begin; at < range.end; ++at) expected[at] = site;
    }

    std::vector<heap::SiteId> found(expected.size());
    os::Address lowest = found.size();
    mappings.for_each([&](const ProgramMappings::Piece& piece) {
      RC_ASSERT(piece.range.end <= std::exchange(lowest, piece.range.begin));
      for (os::Address at = piece.range.begin; at < piece.range.end; ++at) found[at] = piece.site;
    });
    RC_ASSERT(std::ranges::equal(found, expected));
  });
}

}  // namespace bt::scan
