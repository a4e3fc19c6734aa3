#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <tuple>
#include <vector>

#include "snapshot/vocabulary.hpp"

namespace bt::report {

/// Sorts by bytes and then blocks, and leaves equals in their order. Returns each item's new place, by its old one.
template <class Item>
std::vector<std::size_t> sort_largest_first(std::vector<Item>& items, const auto& amount_of) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t left, std::size_t right) {
    const snapshot::Amount first = std::invoke(amount_of, items[left]);
    const snapshot::Amount second = std::invoke(amount_of, items[right]);
    return std::tie(second.bytes, second.blocks, left) < std::tie(first.bytes, first.blocks, right);
  });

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

}  // namespace bt::report
