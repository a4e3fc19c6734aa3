#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "symbols/source.hpp"

namespace bt::symbols {

/// No range holds it.
inline constexpr Address no_address = UINT64_MAX;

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

  /// Of the entries whose range holds `address`, the one whose value `before` puts first; or null. Lowers `until` to
  /// the next address at which the answer may differ, so that a caller can walk from one answer to the next.
  template <class Order = std::less<>>
  const Entry* find_until(Address address, Address& until, Order before = {}) const {
    const Entry* best = nullptr;
    auto entry = std::ranges::upper_bound(entries_, address, {}, low_of);
    if (entry != entries_.end()) until = std::min(until, entry->range.low);
    while (entry != entries_.begin() && std::prev(entry)->reach > address) {
      --entry;
      if (entry->range.contains(address) && (!best || before(entry->value, best->value))) best = &*entry;
    }
    if (best) until = std::min(until, best->range.high);
    return best;
  }

  template <class Order = std::less<>>
  const Value* find(Address address, Order before = {}) const {
    Address until = no_address;
    const Entry* entry = find_until(address, until, before);
    return entry ? &entry->value : nullptr;
  }

  /// The last entry to start at or before `address`, or null.
  const Entry* last_started(Address address) const {
    const auto after = std::ranges::upper_bound(entries_, address, {}, low_of);
    return after == entries_.begin() ? nullptr : &*std::prev(after);
  }

  /// Sorted by their start.
  std::span<const Entry> entries() const { return entries_; }

 private:
  static constexpr auto low_of = [](const Entry& entry) { return entry.range.low; };

  std::vector<Entry> entries_;
};

}  // namespace bt::symbols
