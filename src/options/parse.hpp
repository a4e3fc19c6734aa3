// Reads BACKTRACK_OPTIONS. Nothing here allocates or throws, since the preload does it before malloc works.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "options/table.hpp"

namespace bt::options {

/// One line that names what is wrong.
class Error {
 public:
  Error(std::initializer_list<std::string_view> pieces);
  std::string_view message() const { return {text_.data(), size_}; }

 private:
  std::array<char, 240> text_{};
  std::size_t size_ = 0;
};

/// One use of an option.
struct Setting {
  const Option* option = nullptr;
  std::string_view text;     ///< The value as given. From a Parser, it is followed by a NUL.
  std::uint64_t number = 0;  ///< A number's value, a choice's position, or 1 for a flag.
};

/// Checks `setting.text` against its option, and fills in `setting.number`.
std::optional<Error> interpret(Setting& setting);

/// The setting that holds when the option is not given.
Setting fallback(Id id);

/// Splits words as a shell does (quotes and backslashes, no expansion), and reads `--name value` and `--name=value`.
class Parser {
 public:
  /// `text` is unquoted in place, and the settings point into it. Its last byte must be a NUL.
  explicit Parser(std::span<char> text) : rest_(text.first(text.size() - 1)) {}

  /// The next setting, or nothing at the end and after an error.
  std::optional<Setting> next();
  const std::optional<Error>& error() const { return error_; }

 private:
  std::optional<std::string_view> next_word();

  std::span<char> rest_;
  std::optional<Error> error_;
};

/// Whether `ctest -T memcheck` has named this log.
constexpr bool is_memcheck_log(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.starts_with("MemoryChecker.") && path.ends_with(".log");
}

}  // namespace bt::options
