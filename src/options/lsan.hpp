// Reads LSAN_OPTIONS, as the sanitizers do. Nothing here allocates.
#pragma once

#include <optional>
#include <string_view>

#include "os/text.hpp"

namespace bt::options {

inline constexpr std::string_view lsan_variable = "LSAN_OPTIONS";

/// The last value of `key` in `key=value` pairs that stand between blanks, commas or colons. A value may be quoted.
constexpr std::optional<std::string_view> lsan_value(std::string_view text, std::string_view key) {
  constexpr std::string_view separators = " ,:\n\t\r";
  std::optional<std::string_view> found;
  while (!(text = os::without_leading(text, separators)).empty()) {
    const bool has_value = text.find('=') < text.find_first_of(separators);
    const std::string_view name = os::take_until(text, has_value ? "=" : separators);
    if (!has_value) continue;
    const std::string_view quote = text.starts_with('"') ? "\"" : text.starts_with('\'') ? "'" : "";
    text.remove_prefix(quote.size());
    const std::string_view value = os::take_until(text, quote.empty() ? separators : quote);
    if (name == key) found = value;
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

}  // namespace bt::options
