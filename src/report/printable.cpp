#include "report/printable.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <iterator>

namespace bt::report {
namespace {

bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

/// These break the line, or reorder what follows them on it.
bool moves_text(char32_t code) { return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069); }

/// XML forbids these.
bool is_noncharacter(char32_t code) { return code == 0xfffe || code == 0xffff; }

/// Nearly all text is, and needs no decoding.
bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

}  // namespace

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  const std::string valid = utf8::replace_invalid(text);
  std::string result;
  for (auto next = valid.begin(); next != valid.end();) {
    const auto start = next;
    const std::uint32_t code = utf8::unchecked::next(next);
    if (is_control(code)) {
      result += fmt::format("\\x{:02x}", code);
    } else if (moves_text(code) || is_noncharacter(code)) {
      result += fmt::format("\\u{:04x}", code);
    } else {
      result.append(start, next);
    }
  }
  return result;
}

std::size_t characters_in(const std::string& valid) {
  return static_cast<std::size_t>(utf8::unchecked::distance(valid.begin(), valid.end()));
}

std::string clipped(std::string_view text, std::size_t most) {
  constexpr std::string_view ellipsis = "...";
  std::string valid = is_plain_ascii(text) ? std::string(text) : utf8::replace_invalid(text);
  if (characters_in(valid) <= most) return valid;
  auto end = valid.begin();
  utf8::unchecked::advance(end, most - ellipsis.size());
  return std::string(valid.begin(), end).append(ellipsis);
}

}  // namespace bt::report
