#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "snapshot/vocabulary.hpp"

namespace bt::report {

/// Sorts by rising `key_of`, and leaves equals in their order. Returns each item's new place, by its old one.
/// (libstdc++ 12's stable_sort calls a deprecated function, which newer compilers refuse.)
template <class Item>
std::vector<std::size_t> sort_stably(std::vector<Item>& items, const auto& key_of) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t place) { return std::pair(key_of(items[place]), place); });

  std::vector<std::size_t> moved_to(items.size());
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const std::size_t old_place : order) {
    moved_to[old_place] = sorted.size();
    sorted.push_back(std::move(items[old_place]));
  }
  items = std::move(sorted);
  return moved_to;
}

/// The same by bytes and then blocks, falling.
template <class Item>
std::vector<std::size_t> sort_largest_first(std::vector<Item>& items, const auto& amount_of) {
  return sort_stably(items, [&](const Item& item) {
    const snapshot::Amount amount = std::invoke(amount_of, item);
    return std::pair(~amount.bytes, ~amount.blocks);
  });
}

}  // namespace bt::report
