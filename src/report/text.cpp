#include "report/text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/page.hpp"
#include "report/signals.hpp"
#include "report/text_findings.hpp"
#include "report/text_processes.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

void write_notes(Page& page, const Report& report, bool full) {
  constexpr std::size_t most_notes = 20;
  const std::size_t shown = full ? report.notes.size() : std::min(report.notes.size(), most_notes);
  page.paragraph();
  for (const Note& note : std::span(report.notes).first(shown)) {
    page.line({{note.kind == "symbols" ? "Warning: " : "Note: ", Tone::warning}, {note.text}});
  }
  if (shown < report.notes.size()) {
    page.line({{"Left out: ", Tone::warning},
               {counted(report.notes.size() - shown, "more note") + ". --full or --json lists all."}});
  }
}

std::string summarise_findings(const Report& report) {
  const auto checked = static_cast<std::uint64_t>(
      std::ranges::count_if(report.processes, [](const Process& process) { return !process.unchecked; }));
  const auto failing = static_cast<std::uint64_t>(std::ranges::count_if(report.processes, fails_unchecked));
  if (checked == 0 && report.verdict != Verdict::findings) return "nothing was checked.";

  std::vector<std::string> parts;
  if (!report.leaks.empty()) {
    parts.push_back(fmt::format("{} ({})", counted(report.leaks.size(), "leak"), in_words(report.totals.leaked)));
  } else if (checked > 0) {
    parts.emplace_back("no leaks");
  }
  parts.push_back(report.bad_frees.empty() ? "no bad frees" : counted(report.bad_frees.size(), "bad free"));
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
  return process.running ? fmt::format(" {} was still running.", subject) : "";
}

void write_summary(Page& page, const Report& report) {
  constexpr std::array tones{Tone::good, Tone::bad, Tone::warning};
  const Totals& totals = report.totals;
  const Amount meant{totals.suppressed.bytes - report.helpers.leaked.bytes,
                     totals.suppressed.blocks - report.helpers.leaked.blocks};
  page.paragraph();
  page.line({{"backtrack: ", Tone::strong},
             {summarise_findings(report), tones[static_cast<std::size_t>(report.verdict)]},
             {meant.blocks > 0 ? " Suppressed: " + in_words(meant) + "." : ""},
             {summarise_ending(report)}});

  if (report.reachable) {
    page.line({{"Still reachable: " + in_words(totals.reachable) + "."}});
  } else if (report.verdict == Verdict::findings && totals.reachable.blocks > 0) {
    page.line({{in_bytes(totals.reachable.bytes) + " are still reachable (--reachable lists them).", Tone::faint}});
  }
  write_helpers(page, report);
}

}  // namespace

void write_text(std::ostream& out, const Report& report, const TextStyle& style) {
  Page page(out, style.colour);
  FindingsWriter findings(page, report, style.full);
  findings.write_reachable();  // First, so that what fails the run is what stays on the screen.
  findings.write_leaks();
  findings.write_bad_frees();
  findings.write_crashes();
  write_unchecked(page, report, style.full);
  write_notes(page, report, style.full);
  write_summary(page, report);
}

}  // namespace bt::report
