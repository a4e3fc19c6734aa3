#pragma once

#include <algorithm>
#include <span>

#include "os/range.hpp"
#include "os/vector.hpp"

namespace bt::os {

/// A set of addresses, kept as sorted ranges that do not touch.
class RangeSet {
 public:
  constexpr RangeSet() = default;

  /// The union of `ranges`, which may be in any order and overlap.
  explicit RangeSet(Vector<Range> ranges) {
    std::ranges::sort(ranges, {}, &Range::begin);
    for (const Range range : ranges) add(range);
  }

  /// Quick for a range at the end of the set.
  void add(Range range) {
    if (range.empty()) return;
    const std::span<const Range> joined = meeting({range.begin - (range.begin != 0 ? 1 : 0), range.end + 1});
    if (!joined.empty()) range = {std::min(range.begin, joined.front().begin), std::max(range.end, joined.back().end)};
    replace(joined, {range});
  }

  void remove(Range range) {
    const std::span<const Range> cut = meeting(range);
    if (!cut.empty()) replace(cut, {{cut.front().begin, range.begin}, {range.end, cut.back().end}});
  }

  bool contains(Address address) const { return meets({address, address + 1}); }
  bool meets(Range range) const { return !meeting(range).empty(); }
  std::span<const Range> all() const { return ranges_; }

  /// Calls `visit` with each part of `range` that is in the set.
  void for_each_inside(Range range, auto&& visit) const {
    for (const Range member : meeting(range)) visit(member.clipped_to(range));
  }

  /// Calls `visit` with each part of `range` that is not.
  void for_each_outside(Range range, auto&& visit) const {
    for (const Range member : meeting(range)) {
      if (range.begin < member.begin) visit(Range{range.begin, member.begin});
      range.begin = member.end;
    }
    if (!range.empty()) visit(range);
  }

 private:
  std::span<const Range> meeting(Range range) const {
    const Range* first = std::ranges::partition_point(ranges_, [&](Range member) { return member.end <= range.begin; });
    const Range* last = first;
    while (!range.empty() && last != ranges_.end() && last->begin < range.end) ++last;
    return {first, last};
  }

  void replace(std::span<const Range> old, std::initializer_list<Range> fresh) {
    const auto at = static_cast<std::size_t>(old.data() - ranges_.data());
    const auto count = static_cast<std::size_t>(std::ranges::count(fresh, false, &Range::empty));
    const std::size_t tail = ranges_.size() - at - old.size();
    if (!ranges_.resize(at + count + tail)) return;
    if (tail != 0) std::memmove(&ranges_[at + count], &ranges_[at + old.size()], tail * sizeof(Range));
    std::ranges::copy_if(fresh, ranges_.data() + at, [](Range range) { return !range.empty(); });
  }

  Vector<Range> ranges_;
};

}  // namespace bt::os
