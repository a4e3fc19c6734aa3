// Each finding by itself, in plain words: for the formats that show findings one at a time.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "report/model/report.hpp"

namespace bt::report {

struct FindingSummary {
  const Record* record = nullptr;
  StackId stack{};        ///< The one that it is named by.
  std::string_view kind;  ///< `leak`, `reachable`, or an error's or a resource's kind.
  /// All of its stacks, each with what happened there.
  std::vector<std::pair<std::string_view, std::optional<StackId>>> events;
  bool is_access = false;  ///< `stack` starts at a bad read or write, and not at a call of the allocator.
  std::string function;    ///< The innermost that the text shows, shortened. Not yet printable.
  std::string text;        ///< As in the text report, with a newline after each line. Printable.

  std::string_view headline() const { return std::string_view(text).substr(0, text.find('\n')); }
};

/// The findings that fail the run, leaks first.
void for_each_summary(const Report& report, const std::function<void(const FindingSummary&)>& visit);

}  // namespace bt::report
