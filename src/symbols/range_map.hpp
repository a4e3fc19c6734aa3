#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "symbols/source.hpp"

namespace bt::symbols {

/// The addresses from `low` up to, but not including, `high`.
struct Range {
  Address low = 0;
  Address high = 0;

  bool contains(Address address) const { return low <= address && address < high; }
};

/// Where a file has instructions. A linker that discards a function keeps its debug information, and points it at or
/// near 0, or at -1. Such a range may well reach over real code, but it does not start in it.
class CodeRanges {
 public:
  explicit CodeRanges(std::vector<Range> sections) : sections_(std::move(sections)) {}

  bool is_live(Range range) const {
    return range.low < range.high &&
           std::ranges::any_of(sections_, [&](Range section) { return section.contains(range.low); });
  }

 private:
  std::vector<Range> sections_;
};

/// Values by address. Ranges may overlap and nest.
template <class Value>
class RangeMap {
 public:
  struct Entry {
    Range range;
    Value value;
    Address reach = 0;  ///< The highest end among this entry and all before it: where a backward search may stop.
  };

  RangeMap() = default;

  explicit RangeMap(std::vector<Entry> entries) : entries_(std::move(entries)) {
    std::ranges::sort(entries_, {}, low_of);
    Address reach = 0;
    for (Entry& entry : entries_) entry.reach = reach = std::max(reach, entry.range.high);
  }

  /// Of the values whose range holds `address`, the one that `before` puts first; or null.
  template <class Order = std::less<>>
  const Value* find(Address address, Order before = {}) const {
    const Value* best = nullptr;
    auto entry = std::ranges::upper_bound(entries_, address, {}, low_of);
    while (entry != entries_.begin() && std::prev(entry)->reach > address) {
      --entry;
      if (entry->range.contains(address) && (!best || before(entry->value, *best))) best = &entry->value;
    }
    return best;
  }

  /// Sorted by their start.
  std::span<const Entry> entries() const { return entries_; }

 private:
  static constexpr auto low_of = [](const Entry& entry) { return entry.range.low; };

  std::vector<Entry> entries_;
};

}  // namespace bt::symbols
