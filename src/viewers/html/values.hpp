// The small values of the page's data.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "report/model/change.hpp"

namespace bt::viewers::html {

using nlohmann::json;

json list_of(const auto& items, const auto& convert) {
  json list = json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

/// Every amount takes this form, which page/amounts.js puts into words.
inline json amount_data(const report::Amount& amount) { return {{"bytes", amount.bytes}, {"blocks", amount.blocks}}; }

inline json amount_data(const report::Difference& change) {
  return {{"bytes", change.bytes}, {"blocks", change.blocks}, {"isChange", true}};
}

json amount_data(const auto& amount, bool is_estimate) {
  json data = amount_data(amount);
  if (is_estimate) data["isEstimate"] = true;
  return data;
}

/// Those that are not blank, of text that ends in a newline.
inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    if (end > 0) lines.push_back(text.substr(0, end));
  }
  return lines;
}

}  // namespace bt::viewers::html
