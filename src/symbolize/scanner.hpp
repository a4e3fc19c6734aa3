#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "os/text.hpp"

namespace bt::symbolize {

struct Line {
  std::string_view text;
  std::string_view ending;  ///< LF, CRLF, or nothing at the end of the text.

  /// What to put after a line that is added before this one.
  std::string_view break_like_it() const { return ending.ends_with('\n') ? ending : "\n"; }
};

inline std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const std::size_t end = line.find_last_not_of("\r\n") + 1;
    lines.push_back({line.substr(0, end), line.substr(end)});
    text.remove_prefix(line.size());
  }
  return lines;
}

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
inline constexpr std::string_view blanks = " \t";

inline std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

using os::file_name;

/// Takes words off the front of a line. A step that fails consumes nothing.
struct Scanner {
  bool skip(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  /// False if there were none.
  bool skip_any(std::string_view characters) {
    const std::size_t count = std::min(rest.find_first_not_of(characters), rest.size());
    rest.remove_prefix(count);
    return count > 0;
  }

  /// A byte-order mark, indentation, and the marks of a quoted mail.
  void skip_margin() {
    skip(byte_order_mark);
    skip_any(" \t>");
  }

  std::optional<std::uint64_t> decimal() { return number("", 10); }
  std::optional<std::uint64_t> hex() { return number("0x", 16); }

  std::optional<std::uint64_t> number(std::string_view prefix, int base) {
    if (!rest.starts_with(prefix)) return std::nullopt;
    std::uint64_t value = 0;
    const auto [end, failure] = std::from_chars(rest.data() + prefix.size(), rest.data() + rest.size(), value, base);
    if (failure != std::errc{}) return std::nullopt;
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    return value;
  }

  /// The part of `line` that has been taken.
  std::string_view taken_from(std::string_view line) const { return line.substr(0, line.size() - rest.size()); }

  std::string_view rest;
};

}  // namespace bt::symbolize
