#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace bt::report {

/// Whether `pattern` matches all of `input`. An element that `is_star` stands for any run; any other, for one that it
/// `fits`. Only the last star is ever tried again, so the time is at most the product of the lengths.
bool matches_whole(const auto& pattern, const auto& input, const auto& is_star, const auto& fits) {
  std::size_t wanted = 0;
  std::optional<std::size_t> after_star;
  for (std::size_t next = 0, star_end = 0; next < input.size();) {
    if (wanted < pattern.size() && is_star(pattern[wanted])) {
      after_star = ++wanted;
      star_end = next;
    } else if (wanted < pattern.size() && fits(pattern[wanted], input[next])) {
      ++wanted;
      ++next;
    } else if (after_star) {
      wanted = *after_star;
      next = ++star_end;
    } else {
      return false;
    }
  }
  while (wanted < pattern.size() && is_star(pattern[wanted])) ++wanted;
  return wanted == pattern.size();
}

/// With `*`, and with `?` if `queries`. fnmatch would not do: brackets are part of names such as `operator new[]`.
inline bool matches_glob(std::string_view glob, std::string_view text, bool queries) {
  return matches_whole(
      glob, text, [](char letter) { return letter == '*'; },
      [&](char wanted, char letter) { return wanted == letter || (queries && wanted == '?'); });
}

}  // namespace bt::report
