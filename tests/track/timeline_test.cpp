#include "track/timeline.hpp"

#include <doctest/doctest.h>

namespace bt::track {

TEST_CASE("a timeline keeps a short spike however long it grows") {
  constexpr os::Nanoseconds hour = 3'600'000 * os::millisecond;
  Timeline timeline(5);
  timeline.add(10, 100);
  timeline.add(hour, 9000);
  timeline.add(hour + 1, 200);
  timeline.add(1000 * hour, 300);

  const auto sizes = timeline.sizes();
  CHECK(sizes.size() <= Timeline::most_intervals);
  CHECK(sizes.size() * timeline.interval() >= 1000 * hour);
  CHECK(sizes[hour / timeline.interval()] == 9000);
  CHECK(std::ranges::count(sizes, 200) == sizes.size() - 2);
  CHECK(sizes.back() == 300);
}

}  // namespace bt::track
