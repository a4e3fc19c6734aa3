// Building and taking apart text without malloc, exceptions or a locale.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

#include "os/vector.hpp"

namespace bt::os {

/// A number as text.
class Digits {
 public:
  explicit Digits(std::uint64_t value, unsigned base = 10) {
    do {
      digits_[--first_] = "0123456789abcdef"[value % base];
      value /= base;
    } while (value != 0);
  }
  operator std::string_view() const { return {&digits_[first_], digits_.size() - first_}; }

 private:
  std::array<char, 20> digits_{};
  std::size_t first_ = digits_.size();
};

/// A string in the runtime's own memory.
class Text {
 public:
  constexpr Text() = default;
  Text(std::initializer_list<std::string_view> pieces) { append(pieces); }

  [[gnu::noinline]] void append(std::initializer_list<std::string_view> pieces) {
    for (const std::string_view piece : pieces) {
      if (!bytes_.reserve(bytes_.size() + piece.size() + 1)) return;
      bytes_.append(piece.data(), piece.size());
      *bytes_.end() = '\0';
    }
  }

  const char* c_str() const { return bytes_.empty() ? "" : bytes_.data(); }
  std::string_view view() const { return {c_str(), bytes_.size()}; }
  operator std::string_view() const { return view(); }
  bool empty() const { return bytes_.empty(); }

 private:
  Vector<char> bytes_;
};

/// At most the first `size` bytes. (string_view::substr may throw, and so needs libstdc++.)
constexpr std::string_view prefix(std::string_view text, std::size_t size) {
  text.remove_suffix(text.size() - std::min(size, text.size()));
  return text;
}

/// Returns what stands before the first of `separators`, and leaves `text` after that separator.
constexpr std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view taken =
      prefix(text, separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

constexpr std::string_view without_leading(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text;
}

constexpr std::string_view file_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

/// The whole of `text` as a number.
[[gnu::noinline]] inline std::optional<std::uint64_t> to_number(std::string_view text, int base = 10) {
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value, base);
  return failure == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace bt::os
