#include "report/text/suppressed.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/baseline/file.hpp"
#include "report/printable.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

std::string what_it_hid(const RuleUse& use) {
  std::vector<std::string> parts;
  if (use.leaked.blocks > 0) parts.push_back(in_words(use.leaked));
  if (use.kept.blocks > 0) parts.push_back(in_words(use.kept) + " still reachable");
  if (use.bad_frees > 0) parts.push_back(counted(use.bad_frees, "bad free"));
  if (use.heap_errors > 0) parts.push_back(counted(use.heap_errors, "heap error"));
  if (use.resources > 0) parts.push_back(counted(use.resources, "resource"));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Span file_and_line(const std::string& file, std::uint32_t line) {
  return {fmt::format("{}:{}", file, line), Tone::place};
}

void write_section(Page& page, const std::string& title, const std::vector<Row>& rows) {
  if (rows.empty()) return;
  page.paragraph();
  page.line({{title, Tone::strong}});
  page.table(4, rows);
}

}  // namespace

void write_rule_uses(Page& page, const Report& report, const TextStyle& style) {
  std::vector<Row> used;
  std::vector<Row> unused;
  for (const RuleUse& use : report.rules) {
    if (use.printed) used.push_back({{what_it_hid(use)}, file_and_line(use.file, use.line), {use.name}});
    if (what_it_hid(use).empty()) unused.push_back({file_and_line(use.file, use.line), {use.name}});
  }
  write_section(page, "Suppressions used:", used);
  if (style.unused_rules) write_section(page, "Suppressions not used:", unused);
}

void write_stale_entries(Page& page, const Report& report, bool full) {
  if (!report.baseline) return;
  constexpr std::size_t most_entries = 25;
  constexpr std::size_t longest_functions = 100;
  const std::vector<BaselineEntry>& stale = report.baseline->stale;
  const std::size_t shown = full ? stale.size() : std::min(stale.size(), most_entries);
  std::vector<Row> rows;
  for (const BaselineEntry& entry : std::span(stale).first(shown)) {
    const std::string functions = fmt::format("{}", fmt::join(entry.functions, ", "));
    rows.push_back(
        {file_and_line(report.baseline->file, entry.line),
         {fmt::format("{} in {}", name(entry.kind), full ? functions : clipped(functions, longest_functions))}});
  }
  if (shown < stale.size()) {
    rows.push_back({{fmt::format("... and {} more (--full lists all)", grouped(stale.size() - shown)), Tone::faint}});
  }
  write_section(page, "In the baseline, but no longer found (delete what is fixed):", rows);
}

}  // namespace bt::report
