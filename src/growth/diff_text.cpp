#include "growth/diff_text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <span>

#include "growth/words.hpp"
#include "report/model/holders.hpp"
#include "report/model/ids.hpp"
#include "report/text/error_words.hpp"
#include "report/text/memory.hpp"
#include "report/text/stack_rows.hpp"
#include "report/words.hpp"

namespace bt::growth {
namespace {

using report::Growth;
using report::Tone;

class DiffWriter {
 public:
  DiffWriter(std::ostream& out, const report::Report& report, const report::TextStyle& style)
      : page_(out, style.colour),
        report_(report),
        change_(*report.change),
        stacks_(report.stacks, style),
        id_length_(report::unique_id_length(report)),
        style_(style) {}

  void write() {
    write_profile();
    write_sites(change_.reachable, "Growth", Tone::warning, "more growing site");
    write_sites(change_.leaks, "Leak", Tone::bad, "more leak");
    write_resources();
    page_.paragraph();
    for (const report::Note& note : report_.notes) page_.line({{"Note: ", Tone::warning}, {note.text}});
    write_summary();
  }

 private:
  void write_profile() {
    constexpr std::size_t most_sites = 5;
    const std::optional<report::Profile>& profile = report_.processes.front().profile;
    if (!profile || change_.allocations.empty()) return;
    if (change_.moments.back().peak.bytes > change_.moments.front().peak.bytes)
      write_peak(page_, *profile, stacks_.calls(), style_);
    std::vector<report::Row> rows;
    for (const Growth& site :
         std::span(change_.allocations).first(style_.limit(change_.allocations.size(), most_sites))) {
      const auto rate = static_cast<std::uint64_t>(std::llround(per_second(site.growth.blocks, change_)));
      report::Row& row = rows.emplace_back(site_row(stacks_.calls(), site.blocks.stack));
      row.insert(row.begin(), {{report::counted(rate, "block") + "/s", Tone::strong},
                               {report::rounded_bytes(per_second(site.growth.bytes, change_)) + "/s"}});
    }
    page_.paragraph();
    page_.line({{"Allocated most often meanwhile:", Tone::strong}});
    page_.table(4, rows);
  }

  void write_resources() {
    constexpr std::size_t most_records = 10;
    const std::size_t shown = style_.limit(change_.resources.size(), most_records);
    for (const auto& [now, more] : std::span(change_.resources).first(shown)) {
      page_.paragraph();
      page_.line({{std::string(report::title(now.kind)), Tone::bad},
                  {" " + to_string(now.id).substr(0, id_length_) + ": "},
                  {"+" + report::grouped(more), Tone::strong},
                  {", now " + describe(now)}});
      page_.table(4, stacks_.of(now.stack, report::StackUse::call));
    }
    if (shown == change_.resources.size()) return;
    page_.paragraph();
    page_.line({{"Left out: ", Tone::warning},
                {report::counted(change_.resources.size() - shown, "more resource record") +
                 ". --full or --json lists all."}});
  }

  void write_sites(std::span<const Growth> sites, const std::string& title, Tone tone, std::string_view noun) {
    constexpr std::size_t most_sites = 10;
    const std::size_t shown = style_.limit(sites.size(), most_sites);
    for (const Growth& site : sites.first(shown)) {
      const std::string label = stacks_.provenance(site.blocks.stack).label;
      const bool is_mapping = site.blocks.allocator == snapshot::Allocator::mmap;
      const report::Amount& now = site.blocks.amount;
      page_.paragraph();
      page_.line(
          {{title, tone},
           {" " + to_string(site.id).substr(0, id_length_) + ": "},
           {report_.stacks[site.blocks.stack].hedge(), Tone::strong},
           {is_mapping ? with_sign(site.growth.bytes) + " B resident" : in_words(site.growth), Tone::strong},
           {fmt::format("{}, now {}", label.empty() ? "" : " from " + label,
                        is_mapping ? report::in_bytes(now.bytes) + " in " + report::counted(now.blocks, "mapping")
                                   : report::in_words(now))}});
      page_.table(4, stacks_.of(site.blocks.stack, report::StackUse::call));
      write_holders(site.holders);
    }
    if (shown == sites.size()) return;
    report::Difference rest;
    for (const Growth& site : sites.subspan(shown)) rest += site.growth;
    page_.paragraph();
    page_.line({{"Left out: ", Tone::warning},
                {fmt::format("{}, with {}. --full or --json lists all.", report::counted(sites.size() - shown, noun),
                             in_words(rest))}});
  }

  void write_holders(std::span<const report::HolderGrowth> holders) {
    constexpr std::size_t most_holders = 3;
    const std::size_t shown = style_.limit(holders.size(), most_holders);
    for (const auto& [holder, growth] : holders.first(shown)) {
      page_.table(2, {{{"held by"}, {describe_holder(holder)}, {holders.size() > 1 ? in_words(growth) : ""}}});
      page_.table(2, stacks_.of(holder.chains.front()));
    }
    if (shown < holders.size()) {
      page_.line({{"  and by " + report::counted(holders.size() - shown, "more holder"), Tone::faint}});
    }
  }

  void write_summary() {
    const bool grew = !change_.reachable.empty();
    const bool leaked = !change_.leaks.empty();
    const bool attached = is_attached(report_);
    page_.paragraph();
    page_.line({{"backtrack: ", Tone::strong},
                {grew       ? fmt::format("{} grew by {}{} B", report::counted(change_.reachable.size(), "site"),
                                    is_sampled(report_) ? "about " : "",
                                          report::grouped(static_cast<std::uint64_t>(change_.grown.bytes)))
                 : attached ? "nothing grew"
                            : "nothing reachable grew",
                 grew ? Tone::warning : Tone::good},
                {", "},
                {leaked     ? report::in_bytes(static_cast<std::uint64_t>(change_.leaked.bytes)) + " more are leaked"
                 : attached ? "leaks not checked"
                            : "no new leaks",
                 leaked     ? Tone::bad
                 : attached ? Tone::warning
                            : Tone::good},
                {"."}});
    report::Amount heap = report_.totals.reachable;
    heap += report_.totals.leaked;
    page_.line({{fmt::format("The heap {}changed by {} B in {}, and is now {}.",
                             attached ? "that was made since attaching " : "", with_sign(change_.net.bytes),
                             report::rounded_time(seconds_spanned(change_)), report::in_words(heap)),
                 Tone::faint}});
    if (const auto& memory = change_.moments.back().memory) {
      for (const std::string& line : report::describe_memory(*memory, change_.moments.front().memory))
        page_.line({{line}});
    }
    for (const auto& [count, noun] :
         {std::pair(report_.bad_frees.size(), "bad free"), std::pair(report_.heap_errors.size(), "heap error")}) {
      if (count == 0) continue;
      page_.line({{report::counted(count, noun), Tone::bad},
                  {" so far: `backtrack report` on the last snapshot shows where."}});
    }
  }

  report::Page page_;
  const report::Report& report_;
  const report::Change& change_;
  report::StackRows stacks_;
  std::size_t id_length_;
  report::TextStyle style_;
};

}  // namespace

void write_diff_text(std::ostream& out, const report::Report& report, const report::TextStyle& style) {
  DiffWriter(out, report, style).write();
}

}  // namespace bt::growth
