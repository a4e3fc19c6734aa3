#include "report/suppressions/rules.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "report/line_reader.hpp"
#include "report/model/function_names.hpp"

namespace bt::report {
namespace {

/// What follows `key` and a colon, if `text` starts with those.
std::optional<std::string_view> value_after(std::string_view key, std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || trimmed(text.substr(0, colon)) != key) return std::nullopt;
  return trimmed(text.substr(colon + 1));
}

std::vector<std::string_view> comma_separated(std::string_view list) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
    end = std::min(list.find(',', start), list.size());
    words.push_back(trimmed(list.substr(start, end - start)));
  }
  return words;
}

Rule read_lsan_rule(const Lines& lines, std::string_view pattern) {
  if (pattern.empty()) lines.fail_at(lines.number(), "'leak:' has no pattern; 'leak:*' would hide every leak");
  std::string glob = pattern.starts_with('^') ? std::string(pattern.substr(1)) : '*' + std::string(pattern);
  // LeakSanitizer reads no further than the first `$`, even one inside a name.
  const std::size_t end = glob.find('$');
  glob = end == std::string::npos ? glob + '*' : glob.substr(0, end);
  return {lines.number(), "leak:" + std::string(pattern), LsanPattern{std::move(glob)}};
}

/// Reads one entry, from the line after its `{` to its `}`.
class ValgrindEntryReader {
 public:
  explicit ValgrindEntryReader(Lines& lines) : lines_(lines), rule_{.line = lines.number()} {}

  std::optional<Rule> read() {
    if (!advance()) lines_.expected("the entry's name");
    rule_.name = lines_.text();
    const bool has_kind = advance();
    const std::string_view kind = memcheck_kind(has_kind);
    pattern_.leaders = pattern_.owned = pattern_.reachable = kind == "Leak";
    if (kind == "SizeMismatch") pattern_.only_free = snapshot::BadFreeKind::mismatched_size;
    if (kind == "AlignMismatch") pattern_.only_free = snapshot::BadFreeKind::mismatched_alignment;
    pattern_.frees = kind == "Free" || pattern_.only_free;
    pattern_.accesses = kind.starts_with("Addr");
    try {
      if (pattern_.leaders || pattern_.frees || pattern_.accesses) return read_body();
    } catch (const InputError&) {
      // Files with such an entry have always loaded. Left out, it hides nothing.
      if ((!pattern_.accesses && !pattern_.only_free) || is_unclosed_) throw;
    }
    while (lines_.text() != "}" && advance()) continue;
    return std::nullopt;
  }

 private:
  std::optional<Rule> read_body() {
    while (advance()) {
      const std::optional<std::string_view> kinds = value_after("match-leak-kinds", lines_.text());
      if (kinds && !pattern_.frees && !pattern_.accesses && pattern_.frames.empty()) {
        read_leak_kinds(*kinds);
      } else {
        pattern_.frames.push_back(read_frame());
      }
    }
    if (std::ranges::all_of(pattern_.frames, [](const FramePattern& frame) { return frame.glob.empty(); })) {
      lines_.fail_at(rule_.line, "this entry has no 'fun:', 'obj:' or 'src:' line");
    }
    if (!pattern_.leaders && !pattern_.owned && !pattern_.reachable && !pattern_.frees && !pattern_.accesses)
      return std::nullopt;
    rule_.pattern = std::move(pattern_);
    return std::move(rule_);
  }

  /// Returns false at the closing brace.
  bool advance() {
    is_unclosed_ = !lines_.next() || lines_.text() == "{";
    if (is_unclosed_) lines_.fail_at(rule_.line, "this '{' has no '}'");
    return lines_.text() != "}";
  }

  /// Empty if the entry is for other tools.
  std::string_view memcheck_kind(bool has_line) const {
    const std::string_view text = lines_.text();
    const std::size_t colon = text.find(':');
    if (!has_line || colon == std::string_view::npos ||
        starts_with_any(text, {"fun:", "obj:", "src:", "match-leak-kinds:"})) {
      lines_.expected("a tool and a kind, such as 'Memcheck:Leak', after the entry's name");
    }
    if (std::ranges::count(comma_separated(text.substr(0, colon)), "Memcheck") == 0) return {};
    const std::string_view kind = trimmed(text.substr(colon + 1));
    if (kind != "Leak" && kind != "Free" &&
        !starts_with_any(kind, {"Addr", "Value", "Cond", "Param", "User", "CoreMem", "Jump", "Overlap", "Mempool",
                                "FishyValue", "ReallocZero", "BadAlign", "BadSize", "SizeMismatch", "AlignMismatch"})) {
      lines_.expected("one of Memcheck's kinds, such as 'Memcheck:Leak' or 'Memcheck:Free'");
    }
    return kind;
  }

  void read_leak_kinds(std::string_view list) {
    pattern_.leaders = pattern_.owned = pattern_.reachable = false;
    for (const std::string_view kind : comma_separated(list)) {
      const bool leaders = kind == "definite" || kind == "all";
      const bool owned = kind == "indirect" || kind == "all";
      const bool reachable = kind == "possible" || kind == "reachable" || kind == "all";
      if (!leaders && !owned && !reachable && kind != "none") {
        lines_.expected("definite, indirect, possible, reachable, all or none");
      }
      pattern_.leaders |= leaders;
      pattern_.owned |= owned;
      pattern_.reachable |= reachable;
    }
  }

  FramePattern read_frame() const {
    using enum FramePattern::Kind;
    if (lines_.text() == "...") return {};
    for (const auto& [key, kind] : {std::pair("fun", function), std::pair("obj", object), std::pair("src", source)}) {
      const std::string_view value = value_after(key, lines_.text()).value_or("");
      if (!value.empty()) return kind == source ? read_source(value) : FramePattern{kind, std::string(value)};
    }
    lines_.expected("'fun:NAME', 'obj:PATH', 'src:FILE', '...' or '}'");
  }

  FramePattern read_source(std::string_view value) const {
    const std::size_t colon = value.find(':');
    FramePattern frame{FramePattern::Kind::source, std::string(value.substr(0, colon))};
    if (colon == std::string_view::npos) return frame;
    const std::string_view digits = trimmed(value.substr(colon + 1));
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), frame.line);
    if (failure != std::errc{} || end != digits.end()) lines_.expected("'src:FILE' or 'src:FILE:LINE'");
    return frame;
  }

  Lines& lines_;
  Rule rule_;
  ValgrindPattern pattern_;
  bool is_unclosed_ = false;
};

}  // namespace

RuleFile parse_rules(std::string name, std::string_view text) {
  RuleFile file{std::move(name)};
  for (Lines lines(file.name, text); lines.next();) {
    if (const std::optional<std::string_view> pattern = value_after("leak", lines.text())) {
      file.rules.push_back(read_lsan_rule(lines, *pattern));
    } else if (lines.text() != "{") {
      lines.expected("'leak:PATTERN', or a '{' on a line of its own");
    } else if (std::optional<Rule> rule = ValgrindEntryReader(lines).read()) {
      file.rules.push_back(std::move(*rule));
    }
  }
  return file;
}

}  // namespace bt::report
