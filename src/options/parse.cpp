#include "options/parse.hpp"

#include <algorithm>
#include <charconv>

namespace bt::options {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

// string_view::substr may throw, and so needs libstdc++.
std::string_view before(std::string_view text, std::size_t end) { return {text.data(), std::min(end, text.size())}; }
std::string_view after(std::string_view text, std::size_t separator) {
  text.remove_prefix(separator < text.size() ? separator + 1 : text.size());
  return text;
}

class Decimal {
 public:
  explicit Decimal(std::uint64_t value) {
    do {
      digits_[--first_] = static_cast<char>('0' + value % 10);
      value /= 10;
    } while (value != 0);
  }
  std::string_view text() const { return {&digits_[first_], digits_.size() - first_}; }

 private:
  std::array<char, 20> digits_{};
  std::size_t first_ = digits_.size();
};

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

std::optional<std::uint64_t> find_choice(std::string_view word, std::string_view choices) {
  for (std::uint64_t position = 0; !choices.empty(); ++position) {
    const std::size_t bar = choices.find('|');
    if (before(choices, bar) == word) return position;
    choices = after(choices, bar);
  }
  return std::nullopt;
}

}  // namespace

Error::Error(std::initializer_list<std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    for (const char c : before(piece, text_.size() - size_)) text_[size_++] = c >= ' ' && c <= '~' ? c : '?';
  }
}

std::optional<Error> interpret(Setting& setting) {
  const Option& given = *setting.option;
  const std::string_view shown = before(setting.text, 60);
  if (given.kind == Kind::flag) {
    setting.number = 1;
  } else if (given.kind == Kind::number || given.kind == Kind::bytes) {
    const std::optional<std::uint64_t> number = read_number(setting.text, given.kind);
    if (!number || *number < given.least || *number > given.most) {
      return Error{given.name, given.kind == Kind::bytes ? " takes a size, such as 4096 or 16M, from " : " takes a number from ",
                   Decimal(given.least).text(), " to ", Decimal(given.most).text(), ", not '", shown, "'"};
    }
    setting.number = *number;
  } else if (given.kind == Kind::choice) {
    const std::optional<std::uint64_t> position = find_choice(setting.text, given.value_name);
    if (!position) return Error{given.name, " takes ", given.value_name, ", not '", shown, "'"};
    setting.number = *position;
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
    const bool escapes = quote == 0 ? following != '\0'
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

  const std::size_t equals = word->find('=');
  const std::string_view name = before(*word, equals);
  const auto* found = std::ranges::find(table, name, &Option::name);
  if (found == table.end()) {
    error_ = Error{"unknown option '", before(name, 60), "'"};
    return std::nullopt;
  }

  Setting setting{.option = found, .text = after(*word, equals)};
  if (found->kind == Kind::flag) {
    if (equals != std::string_view::npos) error_ = Error{name, " takes no value"};
  } else if (equals == std::string_view::npos) {
    setting.text = next_word().value_or("");
  }
  if (!error_) error_ = interpret(setting);
  return error_ ? std::nullopt : std::optional(setting);
}

}  // namespace bt::options
