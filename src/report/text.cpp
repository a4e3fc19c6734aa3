#include "report/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "report/model/signals.hpp"
#include "report/text/findings.hpp"
#include "report/text/memory.hpp"
#include "report/text/page.hpp"
#include "report/text/processes.hpp"
#include "report/text/suppressed.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

void write_notes(Page& page, const Report& report, const TextStyle& style) {
  constexpr std::size_t most_notes = 20;
  const std::size_t shown = style.limit(report.notes.size(), most_notes);
  page.paragraph();
  for (const Note& note : std::span(report.notes).first(shown)) {
    const bool warns = note.kind == "symbols" || note.kind == "suppressions" || note.kind == "lsan-options";
    page.line({{warns ? "Warning: " : "Note: ", Tone::warning}, {note.text}});
  }
  if (shown < report.notes.size()) {
    page.line({{"Left out: ", Tone::warning},
               {counted(report.notes.size() - shown, "more note") + ". " + style.how_to_list_all()}});
  }
}

bool is_known(const Record& record) { return record.suppressed_by == suppressed_by::baseline; }

bool knows_some(const Report& report) {
  bool found = false;
  for_each_finding(report.suppressed, [&](const Record& record) { found |= is_known(record); });
  return found;
}

/// What the baseline knows and what is suppressed, each after a space. System helpers have a line of their own.
std::string summarise_suppressed(const Report& report) {
  Amount known;
  for (const Leak& leak : report.suppressed.leaks) known += is_known(leak) ? leak.total : Amount{};
  const Amount& all = report.totals.suppressed;
  const Amount& helpers = report.helpers.leaked;
  const Amount hidden{all.bytes - helpers.bytes - known.bytes, all.blocks - helpers.blocks - known.blocks};
  const auto sentence = [&](std::string_view title, const Amount& amount, const auto& counts) {
    std::vector<std::string> parts;
    if (amount.blocks > 0) parts.push_back(in_words(amount));
    const auto add = [&](const auto& records, std::string_view noun) {
      const auto count = static_cast<std::uint64_t>(std::ranges::count_if(records, counts));
      if (count > 0) parts.push_back(counted(count, noun));
    };
    add(report.suppressed.bad_frees, "bad free");
    add(report.suppressed.heap_errors, "heap error");
    add(report.suppressed.resources, "resource record");
    add(report.suppressed.kept, "reachable record");
    return parts.empty() ? "" : fmt::format(" {}: {}.", title, fmt::join(parts, " and "));
  };
  return sentence("Known", known, is_known) +
         sentence("Suppressed", hidden, [](const Record& record) { return record.rule.has_value(); });
}

std::string summarise_findings(const Report& report) {
  const auto checked = static_cast<std::uint64_t>(
      std::ranges::count_if(report.processes, [](const Process& process) { return !process.unchecked; }));
  const auto failing = static_cast<std::uint64_t>(std::ranges::count_if(report.processes, fails_unchecked));
  if (checked == 0 && report.verdict != Verdict::findings) return "nothing was checked.";

  const std::string fresh = report.baseline || knows_some(report) ? "new " : "";
  std::vector<std::string> parts;
  if (!report.leaks.empty()) {
    parts.push_back(
        fmt::format("{} ({})", counted(report.leaks.size(), fresh + "leak"), in_words(report.totals.leaked)));
  } else if (checked > 0) {
    parts.push_back("no " + fresh + "leaks");
  }
  parts.push_back(report.bad_frees.empty() ? "no " + fresh + "bad frees"
                                           : counted(report.bad_frees.size(), fresh + "bad free"));
  if (!report.heap_errors.empty()) parts.push_back(counted(report.heap_errors.size(), fresh + "heap error"));
  std::map<snapshot::ResourceKind, std::uint64_t> left;
  for (const Resource& resource : report.resources) left[resource.kind] += resource.amount.blocks;
  for (const auto& [kind, count] : left) parts.push_back(counted(count, fresh + std::string(name(kind))) + " left");
  Amount kept;
  for (const Reachable& record : report.kept) kept += record.blocks.amount;
  if (kept.blocks > 0) parts.push_back(in_words(kept) + " still reachable");
  std::string text = fmt::format("{}", fmt::join(parts, ", "));
  if (checked > 0 && report.processes.size() > 1) text += fmt::format("; {} checked", counted(checked, "process"));
  if (failing > 0) text += fmt::format("; {} not checked", counted(failing, "process"));
  return text + ".";
}

/// How the command ended, after a space; or nothing, if that is not known.
std::string summarise_ending(const Report& report) {
  const Process* command = sole_command(report);
  if (command == nullptr && report.processes.size() != 1) return {};
  const Process& process = report.processes.front();
  const std::string subject = command != nullptr ? "The program" : fmt::format("Process {}", process.pid);
  if (process.signal) return fmt::format(" {} was ended by {}.", subject, signal_name(*process.signal));
  if (process.exit_code) return fmt::format(" {} exited {}.", subject, *process.exit_code);
  return process.running && !process.asked ? fmt::format(" {} was still running.", subject) : "";
}

void write_summary(Page& page, const Report& report) {
  constexpr std::array tones{Tone::good, Tone::bad, Tone::warning};
  const Totals& totals = report.totals;
  page.paragraph();
  page.line({{"backtrack: ", Tone::strong},
             {summarise_findings(report), tones[static_cast<std::size_t>(report.verdict)]},
             {summarise_suppressed(report)},
             {summarise_ending(report)}});

  if (report.reachable) {
    page.line({{(is_attached(report) ? "Allocated since attaching, and not freed: " : "Still reachable: ") +
                in_words(totals.reachable) + "."}});
  } else if (report.verdict == Verdict::findings && !report.fails_on_reachable && totals.reachable.blocks > 0) {
    page.line({{in_bytes(totals.reachable.bytes) + " are still reachable (--reachable lists them).", Tone::faint}});
  }
  if (totals.held_by_exit.blocks > 0) {
    page.line({{"Held only by the stack that called exit, where a stale pointer can hide a leak: " +
                    in_words(totals.held_by_exit) + ".",
                Tone::faint}});
  }
  if (const auto& guarded = report.guarded; guarded && guarded->all_blocks > 0) {
    const std::string sites =
        fmt::format(", at {} of {}", grouped(guarded->sites), counted(guarded->all_sites, "site"));
    page.line({{fmt::format("Guarded: {} of {}.", grouped(guarded->blocks),
                            is_sampled(report) ? counted(guarded->all_blocks, "sampled block")
                                               : counted(guarded->all_blocks, "block") + sites),
                Tone::faint}});
  }
  write_helpers(page, report);
}

}  // namespace

void write_text(std::ostream& out, const Report& report, const TextStyle& style) {
  Page page(out, style.colour);
  FindingsWriter findings(page, report, style);
  // These come first, so that what fails the run is what stays on the screen.
  write_profiles(page, report, style);
  findings.write_reachable();
  write_rule_uses(page, report, style);
  write_stale_entries(page, report, style.full);
  findings.write_leaks();
  findings.write_others();
  findings.write_crashes();
  write_unchecked(page, report, style.full);
  write_notes(page, report, style);
  write_summary(page, report);
}

}  // namespace bt::report
