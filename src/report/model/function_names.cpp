#include "report/model/function_names.hpp"

#include <cstddef>
#include <cstdint>

namespace bt::report {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view lambda = "{lambda}";

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_' || letter == '$';
}

/// Walks over a demangled name. Any text is accepted: a bracket that is never closed runs to the end.
class NameReader {
 public:
  explicit NameReader(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// Takes the first of `choices` that stands next.
  std::string_view take_any(std::initializer_list<std::string_view> choices) {
    const auto* found = std::ranges::find_if(choices, [&](auto choice) { return rest_.starts_with(choice); });
    return found == choices.end() ? std::string_view() : take(found->size());
  }

  bool skip(std::string_view text) { return !take_any({text}).empty(); }

  std::string_view take_word() {
    return take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_word_letter) - rest_.begin()));
  }

  /// What follows the word `operator`, if it is punctuation that could be taken for a bracket.
  std::string_view take_operator_sign() {
    return take_any({"()", "[]", " new[]", " delete[]", " new []", " delete []", "<=>", "<<=", ">>=", "<<", ">>",
                     "<=", ">=", "->*", "->", "<", ">"});
  }

  /// The text up to the bracket that closes one which was just taken.
  std::string_view take_inside(char opener) {
    const std::string_view start = rest_;
    std::size_t round = opener == '<' ? 0 : 1;
    std::size_t angle = 1 - round;
    while (!rest_.empty()) {
      if (const std::string_view word = take_word(); !word.empty()) {
        if (word == "operator") take_operator_sign();
        continue;
      }
      if (skip("->")) continue;
      const char letter = take(1).front();
      if (letter == '(' || letter == '[' || letter == '{') {
        ++round;
      } else if (round > 0) {  // Inside these, < and > may be comparisons.
        if (letter == ')' || letter == ']' || letter == '}') --round;
      } else if (letter == '<') {
        ++angle;
      } else if (letter == '>') {
        --angle;
      }
      if (round + angle == 0) return start.substr(0, start.size() - rest_.size() - 1);
    }
    return start;
  }

 private:
  std::string_view rest_;
};

enum class Detail : std::uint8_t { bare, brief };

/// Test frameworks name a function after a counter or a line, in capitals: `DOCTEST_ANON_FUNC_13`.
std::string_view without_counter(std::string_view word) {
  const std::string_view stem = word.substr(0, word.find_last_not_of(decimal_digits) + 1);
  const bool capitals = std::ranges::none_of(stem, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  return capitals && stem.ends_with('_') ? stem : word;
}

bool is_rust_hash(std::string_view word) {
  return word.size() == 17 && word.front() == 'h' &&
         word.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
}

bool at_compiler_suffix(std::string_view rest) {
  if (rest.size() > 1 && rest[0] == '.' && decimal_digits.find(rest[1]) != std::string_view::npos) return true;
  return starts_with_any(rest, {" [clone", " (.", ".isra.", ".part.", ".constprop.", ".cold", ".lto_priv.", ".llvm.",
                                ".localalias", ".__uniq.", "@"});
}

void add_template_arguments(std::string& name, std::string_view arguments) {
  constexpr std::size_t longest_kept = 16;
  if (arguments == "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > ") {
    arguments = "std::string";
  }
  name.append("<").append(arguments.size() <= longest_kept ? arguments : "...").append(">");
}

void add_word(std::string& name, NameReader& reader, Detail detail) {
  const std::string_view word = reader.take_word();
  if (word == "operator") {
    const std::string_view sign = reader.take_operator_sign();
    if (sign == "()" && name.ends_with("{lambda}::")) {
      name.resize(name.size() - 2);
      return;
    }
    name.append(word).append(sign);
    // The space in `operator< <int>` means nothing, and that in `operator bool` does not end a return type.
    if (sign.empty()) name += reader.take(reader.rest().find_first_of("(<["));
    if (reader.rest().starts_with(" <")) reader.take(1);
  } else if (word.starts_with("$_")) {
    name += lambda;
  } else if (is_rust_hash(word) && name.ends_with("::")) {
    name.resize(name.size() - 2);
  } else if ((word == "__cxx11" || word == "__1") && reader.skip("::")) {
    return;
  } else {
    name += detail == Detail::bare ? without_counter(word) : word;
  }
}

/// Those of a member function whose parameters are left out.
bool skip_qualifiers(NameReader& reader) {
  NameReader ahead = reader;
  while (!ahead.take_any({" const", " volatile", " &&", " &"}).empty()) continue;
  if (ahead.rest().size() == reader.rest().size()) return false;
  if (!ahead.rest().empty() && !ahead.rest().starts_with("::")) return false;
  reader = ahead;
  return true;
}

/// One name between `::`, up to its template arguments or parameters.
std::string_view take_component(NameReader& reader) {
  const std::string_view start = reader.rest();
  if (reader.skip("{")) {
    reader.take_inside('{');
  } else if (reader.skip("~"); reader.take_word() == "operator" && reader.take_operator_sign().empty()) {
    reader.take(std::min(reader.rest().find_first_of("(<["), reader.rest().find("::{")));
  }
  const std::string_view taken = start.substr(0, start.size() - reader.rest().size());
  return taken.substr(0, taken.find_last_not_of(' ') + 1);
}

std::string simplify(std::string_view function, Detail detail) {
  // No language gives a name in angle brackets alone, so this is no demangled name.
  if (function.starts_with('<') && function.find("::") == std::string_view::npos) return std::string(function);
  NameReader reader(function);
  std::string name;
  while (!reader.rest().empty() && (name.empty() || !at_compiler_suffix(reader.rest()))) {
    if (reader.skip("(anonymous namespace)::")) continue;
    if (is_word_letter(reader.rest().front())) {
      add_word(name, reader, detail);
    } else if (reader.skip("'lambda")) {
      reader.take_word();
      reader.skip("'");
      name += lambda;
    } else if (detail == Detail::brief && reader.skip("{{closure}}")) {
      name += "{closure}";
    } else if (reader.skip("{")) {  // {lambda(int)#2}, {closure#0}, {unnamed type#1}
      name.append("{").append(NameReader(reader.take_inside('{')).take_word()).append("}");
    } else if (!reader.take_any({"(", "["}).empty()) {
      reader.take_inside('(');
      while (!reader.take_any({" const", " volatile", " &&", " &"}).empty()) continue;
    } else if (reader.skip(" as ")) {  // Rust's <Type as Trait>::method reads as Type::method.
      reader.take_inside('<');
    } else if (reader.skip("<")) {
      if (name.empty()) continue;
      const std::string_view arguments = reader.take_inside('<');
      if (name.ends_with("::")) name.resize(name.size() - 2);
      if (detail == Detail::brief) add_template_arguments(name, arguments);
    } else if (skip_qualifiers(reader)) {
      continue;
    } else if (reader.skip(" ")) {  // All so far was a return type.
      name.clear();
    } else if (!reader.skip(">")) {
      name += reader.take(1);
    }
  }
  return name.empty() ? std::string(function) : name;
}

}  // namespace

std::string short_name(std::string_view function) { return simplify(function, Detail::brief); }

std::string bare_name(std::string_view function) { return simplify(function, Detail::bare); }

std::string_view own_name(std::string_view name) {
  NameReader reader(name);
  std::string_view own = name;
  while (!reader.rest().empty()) {
    if (reader.skip("::")) {
      own = reader.rest();
    } else if (reader.skip("<")) {
      reader.take_inside('<');
    } else if (const std::string_view word = reader.take_word(); word == "operator") {
      return own;
    } else if (word.empty()) {
      reader.take(1);
    }
  }
  return own.substr(0, own.find('<'));
}

SourceName source_name(std::string_view function) {
  NameReader reader(function);
  SourceName name{.own = take_component(reader)};
  while (!reader.rest().empty()) {
    if (reader.skip("::")) {
      name = {name.own, take_component(reader)};
    } else if (const char letter = reader.take(1).front(); letter == '(' || letter == '[' || letter == '<') {
      reader.take_inside(letter);
    }
  }
  return name;
}

bool has_word(std::string_view text, std::string_view word) {
  if (word.empty()) return false;
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_letter(text[at - 1])) && (end == text.size() || !is_word_letter(text[end]))) return true;
  }
  return false;
}

}  // namespace bt::report
