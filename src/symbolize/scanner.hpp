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
  std::string_view ending;  ///< LF, CRLF, CR, or nothing at the end of the text.

  std::size_t size() const { return text.size() + ending.size(); }
  /// What to put after a line that is added before this one.
  std::string_view break_like_it() const {
    if (ending.ends_with('\r')) return "\r";
    return ending.empty() ? "\n" : ending;
  }
};

/// A run of CRs is one ending, with the LF that may follow it.
inline Line first_line(std::string_view text) {
  const auto is_break = [](char letter) { return letter == '\r' || letter == '\n'; };
  const auto end = static_cast<std::size_t>(std::ranges::find_if(text, is_break) - text.begin());
  std::size_t next = std::min(text.find_first_not_of('\r', end), text.size());
  if (text.substr(next).starts_with('\n')) ++next;
  return {text.substr(0, end), text.substr(end, next - end)};
}

inline std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size())) lines.push_back(first_line(text));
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
