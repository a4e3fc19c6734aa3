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

/// Version 1 has only leaks, without counts of blocks, and bad frees. A file that needs no more is written so, since
/// every release reads that.
constexpr std::array<std::string_view, 2> baseline_versions{"1", "2"};
constexpr std::array<std::string_view, 4> family_names{"malloc", "new", "new[]", "allocate"};

void read_baseline_header(const Lines& lines) {
  std::string_view rest = lines.text();
  if (take_first_word(rest) != "backtrack" || take_first_word(rest) != "baseline" || rest.empty()) {
    lines.expected("'backtrack baseline 1', as --write-baseline writes it");
  }
  if (std::ranges::count(baseline_versions, rest) == 0) {
    lines.fail_at(lines.number(), fmt::format("this baseline has version {}, but this backtrack reads up to version {}",
                                              rest, baseline_versions.back()));
  }
}

/// `rest` is what follows the word `leak`.
BaselineEntry read_leak_heading(const Lines& lines, std::string_view rest) {
  std::optional<std::uint64_t> blocks;
  if (const std::size_t comma = rest.find(','); comma != std::string_view::npos) {
    std::string_view count = trimmed(rest.substr(comma + 1));
    blocks = os::to_number(take_first_word(count));
    if (!blocks || (count != "block" && count != "blocks")) lines.expected("', NUMBER blocks' at the end");
    rest = trimmed(rest.substr(0, comma));
  }
  const bool has_of = take_first_word(rest) == "of";
  const std::optional<std::uint64_t> size = os::to_number(take_first_word(rest));
  const bool worded = has_of && take_first_word(rest) == "B" && take_first_word(rest) == "from";
  const auto* family = std::ranges::find(family_names, rest);
  if (!worded || !size || family == family_names.end()) {
    lines.expected("'leak of NUMBER B from malloc', 'from new' or 'from new[]'");
  }
  return {.kind = static_cast<snapshot::Family>(family - family_names.begin()),
          .block_size = *size,
          .line = lines.number(),
          .blocks = blocks};
}

BaselineEntry read_error_heading(const Lines& lines) {
  std::vector<FindingKind> kinds{Kept{}};
  for (int number = 0; number <= static_cast<int>(snapshot::ResourceKind::last); ++number)
    kinds.emplace_back(static_cast<snapshot::ResourceKind>(number));
  for (int number = 0; number <= static_cast<int>(snapshot::BadFreeKind::last); ++number)
    kinds.emplace_back(static_cast<snapshot::BadFreeKind>(number));
  for (int number = 0; number <= static_cast<int>(snapshot::HeapErrorKind::last); ++number) {
    const auto kind = static_cast<snapshot::HeapErrorKind>(number);
    using enum snapshot::Access;
    kinds.insert(kinds.end(), {HeapErrorType{kind, read, true}, HeapErrorType{kind, write, true}, HeapErrorType{kind}});
  }
  for (const FindingKind& kind : kinds) {
    if (BaselineEntry entry{.kind = kind, .line = lines.number()}; lines.text() == heading(entry)) return entry;
  }
  lines.expected("'leak of ...', another kind such as 'double-free' or 'overflow write', 'in FUNCTION' or '...'");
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
      entries.push_back(word == "leak" ? read_leak_heading(lines, rest) : read_error_heading(lines));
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
    return std::tie(entry.functions, entry.truncated, entry.kind, entry.block_size, entry.blocks);
  });
  const bool fits_version_1 = std::ranges::all_of(entries, [](const BaselineEntry& entry) {
    return (std::holds_alternative<snapshot::Family>(entry.kind) && !entry.blocks) ||
           std::holds_alternative<snapshot::BadFreeKind>(entry.kind);
  });
  std::string text = fmt::format(
      "backtrack baseline {}\n"
      "# Known findings, which --baseline lets pass. Each entry excuses one line of source, and matches by its kind "
      "and\n"
      "# its functions, innermost first. Delete an entry when its finding is fixed.\n",
      baseline_versions[fits_version_1 ? 0 : 1]);
  for (const BaselineEntry& entry : entries) {
    text += fmt::format("\n{}\n", heading(entry));
    for (const std::string& function : entry.functions) text += fmt::format("  in {}\n", function);
    if (entry.truncated) text += "  ...\n";
  }
  return text;
}

std::string_view name(const FindingKind& kind) {
  if (const auto* type = std::get_if<HeapErrorType>(&kind)) return snapshot::name(type->kind);
  if (const auto* resource = std::get_if<snapshot::ResourceKind>(&kind)) return snapshot::name(*resource);
  if (std::holds_alternative<Kept>(kind)) return "reachable";
  const auto* bad_free = std::get_if<snapshot::BadFreeKind>(&kind);
  return bad_free != nullptr ? snapshot::name(*bad_free) : "leak";
}

std::string heading(const BaselineEntry& entry) {
  if (const auto* type = std::get_if<HeapErrorType>(&entry.kind))
    return fmt::format("{} {}", name(entry.kind), type->exact ? name(type->access) : "of a block allocated");
  const auto* family = std::get_if<snapshot::Family>(&entry.kind);
  if (family == nullptr) return std::string(name(entry.kind));
  const std::string count =
      entry.blocks ? fmt::format(", {} block{}", *entry.blocks, entry.blocks == 1 ? "" : "s") : "";
  return fmt::format("leak of {} B from {}{}", entry.block_size, family_names[static_cast<std::size_t>(*family)],
                     count);
}

}  // namespace bt::report
