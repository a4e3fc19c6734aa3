#include "report/baseline/file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "os/text.hpp"
#include "report/line_reader.hpp"

namespace bt::report {
namespace {

constexpr std::string_view baseline_version = "1";
constexpr std::array<std::string_view, 4> family_names{"malloc", "new", "new[]", "allocate"};

void read_baseline_header(const Lines& lines) {
  std::string_view rest = lines.text();
  if (take_first_word(rest) != "backtrack" || take_first_word(rest) != "baseline" || rest.empty()) {
    lines.expected(fmt::format("'backtrack baseline {}', as --write-baseline writes it", baseline_version));
  }
  if (rest != baseline_version) {
    lines.fail_at(lines.number(), fmt::format("this baseline has version {}, but this backtrack reads version {}", rest,
                                              baseline_version));
  }
}

/// `rest` is what follows the word `leak`.
BaselineEntry read_leak_heading(const Lines& lines, std::string_view rest) {
  const bool has_of = take_first_word(rest) == "of";
  const std::optional<std::uint64_t> size = os::to_number(take_first_word(rest));
  const bool worded = has_of && take_first_word(rest) == "B" && take_first_word(rest) == "from";
  const auto* family = std::ranges::find(family_names, rest);
  if (!worded || !size || family == family_names.end()) {
    lines.expected("'leak of NUMBER B from malloc', 'from new' or 'from new[]'");
  }
  return {.kind = static_cast<snapshot::Family>(family - family_names.begin()),
          .block_size = *size,
          .line = lines.number()};
}

BaselineEntry read_bad_free_heading(const Lines& lines) {
  for (int number = 0; number <= static_cast<int>(snapshot::BadFreeKind::last); ++number) {
    const auto kind = static_cast<snapshot::BadFreeKind>(number);
    if (lines.text() == snapshot::name(kind)) return {.kind = kind, .line = lines.number()};
  }
  lines.expected("'leak of ...', a kind of bad free such as 'double-free', 'in FUNCTION' or '...'");
}

}  // namespace

Baseline parse_baseline(std::string file, std::string_view text) {
  Baseline baseline{std::move(file)};
  std::vector<BaselineEntry>& entries = baseline.entries;
  Lines lines(baseline.file, text);
  if (lines.next()) read_baseline_header(lines);
  while (lines.next()) {
    std::string_view rest = lines.text();
    const std::string_view word = take_first_word(rest);
    const bool continues = (word == "in" && !rest.empty()) || lines.text() == "...";
    if (!continues) {
      entries.push_back(word == "leak" ? read_leak_heading(lines, rest) : read_bad_free_heading(lines));
    } else if (entries.empty() || entries.back().truncated) {
      lines.expected("the first line of an entry, such as 'leak of 32 B from malloc'");
    } else if (word == "in") {
      entries.back().functions.emplace_back(rest);
    } else {
      entries.back().truncated = true;
    }
  }
  for (const BaselineEntry& entry : entries) {
    if (entry.functions.empty()) lines.fail_at(entry.line, "this entry has no 'in FUNCTION' line");
  }
  return baseline;
}

std::string format_baseline(std::vector<BaselineEntry> entries) {
  std::ranges::sort(entries, {}, [](const BaselineEntry& entry) {
    return std::tie(entry.functions, entry.truncated, entry.kind, entry.block_size);
  });
  std::string text = fmt::format(
      "backtrack baseline {}\n"
      "# Known findings, which --baseline lets pass. Each entry excuses one line of source, and matches by its kind "
      "and\n"
      "# its functions, innermost first. Delete an entry when its finding is fixed.\n",
      baseline_version);
  for (const BaselineEntry& entry : entries) {
    text += fmt::format("\n{}\n", heading(entry));
    for (const std::string& function : entry.functions) text += fmt::format("  in {}\n", function);
    if (entry.truncated) text += "  ...\n";
  }
  return text;
}

std::string_view name(const FindingKind& kind) {
  const auto* bad_free = std::get_if<snapshot::BadFreeKind>(&kind);
  return bad_free != nullptr ? snapshot::name(*bad_free) : "leak";
}

std::string heading(const BaselineEntry& entry) {
  const auto* family = std::get_if<snapshot::Family>(&entry.kind);
  if (family == nullptr) return std::string(name(entry.kind));
  return fmt::format("leak of {} B from {}", entry.block_size, family_names[static_cast<std::size_t>(*family)]);
}

}  // namespace bt::report
