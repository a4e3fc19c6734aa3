#include "report/text/memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/model/holders.hpp"
#include "report/model/sorting.hpp"
#include "report/printable.hpp"
#include "report/text/processes.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

using snapshot::Memory;
using snapshot::Tally;

std::string with_change(std::uint64_t now, std::uint64_t before) {
  const double change = static_cast<double>(now) - static_cast<double>(before);
  return rounded_size(now) +
         (now == before ? "" : fmt::format(" ({}{})", change > 0 ? "+" : "", rounded_bytes(change)));
}

std::string explain_idle(const Memory& memory) {
  if (memory.allocator == "slabs")
    return "Much of it is freed memory in backtrack's slabs. --allocator system shows the program's own fragmentation.";
  return fmt::format(
      "Much of it is freed memory that {} has kept: live blocks lie among it, or it is yet to be given back.",
      memory.allocator);
}

std::string sparkline(const std::vector<std::uint64_t>& sizes, std::uint64_t peak) {
  constexpr std::size_t most_bars = 64;
  constexpr std::array<std::string_view, 8> bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t step = (sizes.size() + most_bars - 1) / most_bars;
  std::string line;
  for (std::size_t first = 0; first < sizes.size(); first += step) {
    const std::uint64_t size = std::ranges::max(std::span(sizes).subspan(first, std::min(step, sizes.size() - first)));
    line += bars[std::min<std::uint64_t>(size / (peak / bars.size() + 1), bars.size() - 1)];
  }
  return line;
}

/// `measure` gives a tally's number, and `in_words` the text for one.
void write_table(Page& page, const std::string& title, const Profile& profile, Calls& calls, const TextStyle& style,
                 std::uint64_t (*measure)(const Tally&), std::string (*in_words)(std::uint64_t)) {
  constexpr std::size_t most_sites = 5;
  std::vector<const ProfiledSite*> sites;
  for (const ProfiledSite& site : profile.sites) {
    if (measure(site.tally) > 0) sites.push_back(&site);
  }
  if (sites.empty()) return;
  sort_stably(sites, [&](const ProfiledSite* site) { return ~measure(site->tally); });
  sites.resize(style.limit(sites.size(), most_sites));

  std::size_t width = 0;
  for (const ProfiledSite* site : sites) width = std::max(width, in_words(measure(site->tally)).size());
  std::vector<Row> rows;
  for (const ProfiledSite* site : sites) {
    const double share = static_cast<double>(measure(site->tally)) / static_cast<double>(measure(profile.total));
    Row& row = rows.emplace_back(site_row(calls, site->stack));
    row.insert(row.begin(),
               {fmt::format("{:>{}} {:3.0f}%", in_words(measure(site->tally)), width, 100 * share), Tone::strong});
  }
  page.paragraph();
  page.line({{title, Tone::strong}});
  page.table(4, rows);
}

void write_profile(Page& page, const Report& report, ProcessIndex index, Calls& calls, const TextStyle& style) {
  const Process& process = report[index];
  const Profile& profile = process.profile.value();
  const Tally& total = profile.total;
  page.paragraph();
  page.line({{"Profile", Tone::good}, {" of " + name_processes(report, std::span(&index, 1))}});
  for (const std::string& line : process.memory ? describe_memory(*process.memory, {}) : std::vector<std::string>())
    page.line({{"  " + line}});
  const auto seconds =
      static_cast<double>(profile.timeline.interval) * static_cast<double>(profile.timeline.sizes.size()) / 1e9;
  page.line({{"  Heap: "},
             {sparkline(profile.timeline.sizes, total.at_peak.bytes), Tone::place},
             {" over " + rounded_time(seconds)}});

  write_peak(page, profile, calls, style);
  write_table(
      page, "Allocated most often, of " + counted(total.allocated.blocks, "block") + ":", profile, calls, style,
      [](const Tally& tally) { return tally.allocated.blocks; }, grouped);
  write_table(
      page, "Allocated most bytes, of " + rounded_size(total.allocated.bytes) + ":", profile, calls, style,
      [](const Tally& tally) { return tally.allocated.bytes; }, rounded_size);
  write_table(
      page, "Freed before the next allocation, of " + counted(total.temporary, "block") + ":", profile, calls, style,
      [](const Tally& tally) { return tally.temporary; }, grouped);
}

}  // namespace

std::vector<std::string> describe_memory(const Memory& memory, const std::optional<Memory>& before) {
  const Memory& earlier = before ? *before : memory;
  std::vector<std::string> parts;
  for (const auto& [name, bytes] : memory_parts) {
    if (memory.*bytes != 0 || earlier.*bytes != 0)
      parts.push_back(fmt::format("{} {}", name, with_change(memory.*bytes, earlier.*bytes)));
  }
  // The kernel's counters are approximate, so its peak can seem to fall a little.
  const std::uint64_t earlier_peak = std::min(earlier.peak_resident, memory.peak_resident);
  std::vector lines{
      fmt::format("Resident: {}, with a peak of {}. Allocator: {}.", with_change(memory.resident(), earlier.resident()),
                  with_change(memory.peak_resident, earlier_peak), memory.allocator),
      fmt::format("  {}", fmt::join(parts, ", "))};
  constexpr std::uint64_t least_worth_a_word = 8 << 20;
  if (memory.idle > memory.resident() / 3 && memory.idle > least_worth_a_word)
    lines.push_back("  " + explain_idle(memory));
  return lines;
}

Row site_row(Calls& calls, StackId stack) {
  constexpr std::size_t longest_function = 48;
  constexpr std::size_t most_callers = 2;
  const Landmark made = landmark_of(calls, stack);
  const std::vector<Call> all = calls.of(stack);
  std::vector<std::string> callers;
  for (std::size_t i = made.depth + 1; made.call && i < all.size() && callers.size() < most_callers; ++i) {
    if (all[i].origin == made.call->origin) callers.push_back(clipped(short_function(all[i]), longest_function));
  }
  return {{clipped(made.function, longest_function)},
          {made.place, Tone::place},
          {callers.empty() ? "" : fmt::format("from {}", fmt::join(callers, " from ")), Tone::faint}};
}

void write_peak(Page& page, const Profile& profile, Calls& calls, const TextStyle& style) {
  const Amount& peak = profile.total.at_peak;
  write_table(
      page, fmt::format("At the heap's peak, of {} in {}:", rounded_size(peak.bytes), counted(peak.blocks, "block")),
      profile, calls, style, [](const Tally& tally) { return tally.at_peak.bytes; }, rounded_size);
}

void write_profiles(Page& page, const Report& report, const TextStyle& style) {
  constexpr std::size_t most_profiles = 3;
  std::vector<ProcessIndex> profiled;
  for (std::size_t i = 0; i < report.processes.size(); ++i) {
    if (report.processes[i].profile) profiled.push_back(static_cast<ProcessIndex>(i));
  }
  if (profiled.empty()) return;
  sort_largest_first(profiled, [&](ProcessIndex index) { return report[index].profile.value().total.at_peak; });
  const std::size_t shown = style.limit(profiled.size(), most_profiles);
  Calls calls(report.stacks);
  for (const ProcessIndex index : std::span(profiled).first(shown)) write_profile(page, report, index, calls, style);
  if (shown == profiled.size()) return;
  page.paragraph();
  page.line({{"Left out: ", Tone::warning},
             {counted(profiled.size() - shown, "more profile") + ", with lower peaks. " + style.how_to_list_all()}});
}

}  // namespace bt::report
