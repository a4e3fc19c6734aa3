// What many records share is listed once, and named by its number: frames, stacks, holders, and lines of text.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "report/model/origin.hpp"
#include "report/model/source_lines.hpp"
#include "viewers/html/functions.hpp"
#include "viewers/html/values.hpp"

namespace bt::viewers::html {

class Tables {
 public:
  explicit Tables(const report::Stacks& stacks) : stacks_(&stacks), calls_(stacks) {}

  /// Its number, or null.
  json stack(std::optional<report::StackId> id);
  json chain(std::span<const report::StackId> links);
  /// An amount of the blocks that `site` made, which is marked if samples stand for them.
  json amount_at(std::optional<report::StackId> site, const auto& amount) const {
    return amount_data(amount, site && (*stacks_)[*site].is_weighted());
  }
  std::size_t holder(const std::string& words);
  /// The numbers of its lines, which must be printable.
  json text(std::string_view paragraph);

  /// Adds the tables to the page's data, once all else is there.
  void move_into(json& data) &&;

 private:
  template <class Key>
  struct Table {
    json rows = json::array();
    std::unordered_map<Key, std::size_t> numbers;

    std::size_t number_of(const Key& key, const auto& make_row) {
      const auto [entry, fresh] = numbers.try_emplace(key, rows.size());
      if (fresh) rows.push_back(make_row());
      return entry->second;
    }
  };

  json frame_row(const report::Call& call);
  json stack_row(report::StackId id);

  const report::Stacks* stacks_;
  report::Calls calls_;
  report::SourceLines sources_;
  Functions functions_;
  Table<const report::Frame*> frame_table_;
  Table<report::StackId> stack_table_;
  Table<std::string> holder_table_;
  Table<std::string> line_table_;
};

}  // namespace bt::viewers::html
