#include "options/parse.hpp"

#include <algorithm>
#include <charconv>

#include "os/text.hpp"

namespace bt::options {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

std::optional<std::uint64_t> read_number(std::string_view text, Kind kind) {
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (failure != std::errc{}) return std::nullopt;
  if (end == text.end()) return value;

  const std::size_t unit = std::string_view("KkMmGg").find(*end);
  if (kind != Kind::bytes || end + 1 != text.end() || unit == std::string_view::npos) return std::nullopt;
  if (__builtin_mul_overflow(value, std::uint64_t{1} << (10 * (unit / 2 + 1)), &value)) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> find_choice(std::string_view word, std::string_view choices, std::string_view separator) {
  for (std::uint64_t position = 0; !choices.empty(); ++position) {
    if (os::take_until(choices, separator) == word) return position;
  }
  return std::nullopt;
}

}  // namespace

Error::Error(std::initializer_list<std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    for (const char c : os::prefix(piece, text_.size() - size_)) text_[size_++] = c >= ' ' && c <= '~' ? c : '?';
  }
}

std::optional<Error> interpret(Setting& setting) {
  const Option& given = *setting.option;
  const std::string_view shown = os::prefix(setting.text, 60);
  if (given.kind == Kind::flag) {
    setting.number = 1;
  } else if (given.kind == Kind::number || given.kind == Kind::bytes) {
    const std::optional<std::uint64_t> number = read_number(setting.text, given.kind);
    if (!number || *number < given.least || *number > given.most) {
      return Error{given.name,
                   given.kind == Kind::bytes ? " takes a size, such as 4096 or 16M, from " : " takes a number from ",
                   os::Digits(given.least),
                   " to ",
                   os::Digits(given.most),
                   ", not '",
                   shown,
                   "'"};
    }
    setting.number = *number;
  } else if (given.kind == Kind::choice) {
    const std::optional<std::uint64_t> position = find_choice(setting.text, given.value_name, "|");
    if (!position) return Error{given.name, " takes ", given.value_name, ", not '", shown, "'"};
    setting.number = *position;
  } else if (given.kind == Kind::choices) {
    std::string_view words = setting.text;
    do {
      const std::string_view word = os::without_leading(os::take_until(words, ","), " ");
      const std::optional<std::uint64_t> position = find_choice(word, given.value_name, ",");
      if (!position)
        return Error{given.name, " takes some of ", given.value_name, ", not '", os::prefix(word, 60), "'"};
      setting.number |= std::uint64_t{1} << *position;
    } while (!words.empty());
  } else if (setting.text.empty()) {
    return Error{given.name, " needs a ", given.value_name};
  }
  return std::nullopt;
}

Setting fallback(Id id) {
  Setting setting{.option = &option(id), .text = option(id).fallback};
  if (!setting.text.empty()) interpret(setting);
  return setting;
}

std::optional<std::string_view> Parser::next_word() {
  std::size_t in = 0;
  while (in < rest_.size() && is_blank(rest_[in])) ++in;
  if (in == rest_.size()) return std::nullopt;

  std::size_t out = 0;
  char quote = 0;
  for (; in < rest_.size() && (quote != 0 || !is_blank(rest_[in])); ++in) {
    const char c = rest_[in];
    const char following = in + 1 < rest_.size() ? rest_[in + 1] : '\0';
    const bool escapes = quote == 0
                             ? following != '\0'
                             : quote == '"' && std::string_view("\"\\$`").find(following) != std::string_view::npos;
    if (c == '\\' && escapes) {
      rest_[out++] = rest_[++in];
    } else if (quote != 0 ? c == quote : c == '\'' || c == '"') {
      quote = quote != 0 ? '\0' : c;
    } else {
      rest_[out++] = c;
    }
  }
  if (quote != 0) {
    error_ = Error{"a ", {&quote, 1}, " is not closed"};
    return std::nullopt;
  }
  // This lands on a byte that was read already, on the blank after the word, or on the text's own NUL.
  *(rest_.data() + out) = '\0';
  const std::string_view word(rest_.data(), out);
  rest_ = rest_.subspan(std::min(in + 1, rest_.size()));
  return word;
}

std::optional<Setting> Parser::next() {
  const std::optional<std::string_view> word = error_ ? std::nullopt : next_word();
  if (!word) return std::nullopt;

  std::string_view value = *word;
  const std::string_view name = os::take_until(value, "=");
  const bool has_value = name.size() < word->size();
  const auto* found = std::ranges::find(table, name, &Option::name);
  if (found == table.end()) {
    // The rest of a URL may hold a password.
    error_ = Error{"unknown option '", os::prefix(name, std::min<std::size_t>(60, name.find("://"))), "'"};
    return std::nullopt;
  }

  Setting setting{.option = found, .text = value};
  if (found->kind == Kind::flag) {
    if (has_value) error_ = Error{name, " takes no value"};
  } else if (!has_value) {
    setting.text = next_word().value_or("");
  }
  if (!error_) error_ = interpret(setting);
  return error_ ? std::nullopt : std::optional(setting);
}

}  // namespace bt::options
