// Reads LSAN_OPTIONS, as the sanitizers do. Nothing here calls malloc.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "os/text.hpp"

namespace bt::options {

inline constexpr std::string_view lsan_variable = "LSAN_OPTIONS";

struct LsanPair {
  std::string_view key;
  std::string_view value;
  std::string_view text;  ///< All of it, with the separator after it.
};

/// Takes the next of the `key=value` pairs that stand between blanks, commas or colons. A value may be quoted.
constexpr std::optional<LsanPair> take_lsan_pair(std::string_view& text) {
  constexpr std::string_view separators = " ,:\n\t\r";
  while (!(text = os::without_leading(text, separators)).empty()) {
    const std::string_view start = text;
    const bool has_value = text.find('=') < text.find_first_of(separators);
    const std::string_view key = os::take_until(text, has_value ? "=" : separators);
    if (!has_value) continue;
    const std::string_view quote = text.starts_with('"') ? "\"" : text.starts_with('\'') ? "'" : "";
    text.remove_prefix(quote.size());
    const std::string_view value = os::take_until(text, quote.empty() ? separators : quote);
    return LsanPair{key, value, os::prefix(start, start.size() - text.size())};
  }
  return std::nullopt;
}

/// The last value of `key`.
constexpr std::optional<std::string_view> lsan_value(std::string_view text, std::string_view key) {
  std::optional<std::string_view> found;
  while (const std::optional<LsanPair> pair = take_lsan_pair(text)) {
    if (pair->key == key) found = pair->value;
  }
  return found;
}

/// Nothing if it is absent, or is no word for true or false.
constexpr std::optional<bool> lsan_switch(std::string_view text, std::string_view key) {
  const std::string_view value = lsan_value(text, key).value_or("");
  if (value == "1" || value == "true" || value == "yes") return true;
  if (value == "0" || value == "false" || value == "no") return false;
  return std::nullopt;
}

/// The process for which a file of options is read.
struct LsanReader {
  std::string_view directory;   ///< Where a relative path starts.
  std::string_view executable;  ///< `%b` in a path is its file's name, and `%d` its directory.
  std::uint32_t pid = 0;        ///< `%p`.
};

/// `text`, with the contents of their files in place of `include` and `include_if_exists`. An `include` that cannot be
/// read stays.
os::Text with_lsan_includes(std::string_view text, const LsanReader& reader);

}  // namespace bt::options
