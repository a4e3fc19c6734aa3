#include "growth/watch_table.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <vector>

#include "growth/words.hpp"
#include "report/model/holders.hpp"
#include "report/model/sorting.hpp"
#include "report/printable.hpp"
#include "report/text/memory.hpp"
#include "report/text/page.hpp"
#include "report/words.hpp"

namespace bt::growth {
namespace {

using report::rounded_bytes;
using report::rounded_time;

struct Grower {
  const report::Growth* site;
  bool leaked;
  std::string name;
  std::string holder;
};

std::string name_of_site(report::Calls& calls, report::StackId stack) {
  const report::Landmark made = landmark_of(calls, stack);
  return report::printable(made.function + (made.place.empty() ? "" : " ") + made.place);
}

std::vector<Grower> fastest(const report::Report& report, const report::Change& change, std::size_t most) {
  std::vector<Grower> growers;
  growers.reserve(change.leaks.size() + change.reachable.size());
  for (const report::Growth& site : change.leaks) growers.push_back({&site, true});
  for (const report::Growth& site : change.reachable) growers.push_back({&site, false});
  report::sort_stably(growers, [](const Grower& grower) { return ~grower.site->growth.bytes; });
  if (growers.size() > most) growers.erase(growers.begin() + static_cast<std::ptrdiff_t>(most), growers.end());

  report::Calls calls(report.stacks);
  for (Grower& grower : growers) {
    grower.name = name_of_site(calls, grower.site->blocks.stack);
    grower.holder = grower.site->holders.empty() ? (is_attached(report) ? "unknown" : "nothing: it is leaked")
                                                 : report::printable(describe_holder(grower.site->holders[0].holder));
  }
  return growers;
}

std::string rounded_rate(std::int64_t bytes, const report::Change& change) {
  return (bytes > 0 ? "+" : "") + rounded_bytes(per_second(bytes, change)) + "/s";
}

std::string rounded_size(const report::Amount& amount) { return rounded_bytes(static_cast<double>(amount.bytes)); }

std::span<const report::Growth> busiest(const report::Change& change, std::size_t most) {
  return std::span(change.allocations).first(std::min(change.allocations.size(), most));
}

/// What stands between the totals and the table.
std::vector<std::string> lines_on_process(const report::Report& report, const report::Change& change) {
  constexpr std::size_t most_of_each = 3;
  const std::optional<snapshot::Memory>& memory = change.moments.back().memory;
  std::vector<std::string> lines = memory ? report::describe_memory(*memory, {}) : std::vector<std::string>();
  report::Calls calls(report.stacks);
  for (const report::Growth& site : busiest(change, most_of_each)) {
    lines.push_back(fmt::format("Allocates {:.0f} blocks/s, {}/s: {}", per_second(site.growth.blocks, change),
                                rounded_bytes(per_second(site.growth.bytes, change)),
                                name_of_site(calls, site.blocks.stack)));
  }
  for (const auto& [now, more] : std::span(change.resources).first(std::min(change.resources.size(), most_of_each))) {
    lines.push_back(fmt::format("+{}, now {}: {}", more, report::counted(now.amount.blocks, name(now.kind)),
                                name_of_site(calls, now.stack)));
  }
  return lines;
}

}  // namespace

std::string watch_table(const report::Report& report, const report::Change& change, const std::string& title,
                        const Screen& screen) {
  using report::Tone;
  constexpr std::size_t fixed_lines = 5;
  constexpr std::size_t least_rows = 3;
  std::vector<std::string> on_process = lines_on_process(report, change);
  on_process.resize(
      std::min(on_process.size(), std::max(screen.rows, fixed_lines + least_rows) - fixed_lines - least_rows));
  const std::size_t other_lines = fixed_lines + on_process.size();
  constexpr std::size_t number_columns = 38;
  constexpr std::size_t narrowest = 50;
  const std::size_t width = std::max(screen.columns, narrowest) - 1;
  const std::vector<Grower> growers = fastest(report, change, std::max(screen.rows, other_lines + 1) - other_lines);

  std::ostringstream out;
  report::Page page(out, screen.colour);
  page.line({{report::clipped(report::printable(title), width), Tone::strong}});
  const bool has_rate = change.moments.size() > 1;
  const std::string totals = is_attached(report)
                                 ? rounded_size(report.totals.reachable) + " allocated since attaching"
                                 : fmt::format("{} reachable, {} leaked", rounded_size(report.totals.reachable),
                                               rounded_size(report.totals.leaked));
  const std::string trend =
      fmt::format(", {} in the last {}", rounded_rate(change.net.bytes, change), rounded_time(seconds_spanned(change)));
  page.line({{report::clipped(totals + (has_rate ? trend : ""), width)}});
  for (const std::string& line : on_process) page.line({{report::clipped(report::printable(line), width)}});
  page.paragraph();
  if (growers.empty()) {
    page.line({{has_rate ? "Nothing is growing." : "Waiting for a second snapshot.", Tone::faint}});
    return std::move(out).str();
  }

  std::size_t name_width = 4;
  for (const Grower& grower : growers) name_width = std::max(name_width, grower.name.size());
  name_width = std::min(name_width, std::max((width - number_columns) * 3 / 5, std::size_t{4}));
  const std::size_t holder_width = std::max(width - number_columns - name_width - 2, std::size_t{3});
  const auto site_cell = [&](const std::string& name) {
    return fmt::format("{:{}}  ", report::clipped(name, name_width), name_width);
  };
  page.line({{fmt::format("{:>12} {:>10} {:>12}  {}{}", "GROWTH", "SIZE", "BLOCKS", site_cell("SITE"),
                          report::clipped("HELD BY", holder_width)),
              Tone::faint}});
  for (const Grower& grower : growers) {
    const report::Amount& amount = grower.site->blocks.amount;
    page.line({{fmt::format("{:>12}", rounded_rate(grower.site->growth.bytes, change)), Tone::strong},
               {fmt::format(" {:>10} {:>12}  ", rounded_size(amount), report::grouped(amount.blocks))},
               {site_cell(grower.name), Tone::place},
               {report::clipped(grower.holder, holder_width), grower.leaked ? Tone::bad : Tone::plain}});
  }
  return std::move(out).str();
}

std::string watch_lines(const report::Report& report, const report::Change& change) {
  constexpr std::size_t most_sites = 10;
  const auto seconds = static_cast<std::time_t>(change.moments.back().time / 1'000'000'000);
  std::string lines;
  const auto add = [&](std::string_view kind, std::int64_t growth, const report::Amount& amount, const Grower& grower) {
    lines +=
        fmt::format("{:%FT%TZ}\t{}\t{}\t{}\t{}\t{}\t{}\n", fmt::gmtime(seconds), kind,
                    std::llround(per_second(growth, change)), amount.bytes, amount.blocks, grower.name, grower.holder);
  };
  report::Amount heap = report.totals.reachable;
  add("heap", change.net.bytes, heap += report.totals.leaked, {.name = "-", .holder = "-"});
  for (const Grower& grower : fastest(report, change, most_sites)) {
    add(grower.leaked ? "leak" : "growth", grower.site->growth.bytes, grower.site->blocks.amount, grower);
  }
  const std::optional<snapshot::Memory>& first = change.moments.front().memory;
  if (const std::optional<snapshot::Memory>& last = change.moments.back().memory; first && last) {
    const auto add_part = [&](std::string_view name, std::uint64_t before, std::uint64_t now) {
      add("resident", static_cast<std::int64_t>(now - before), {now, 0}, {.name = std::string(name), .holder = "-"});
    };
    add_part("all", first->resident(), last->resident());
    add_part("peak", first->peak_resident, last->peak_resident);
    for (const auto& [name, bytes] : report::memory_parts) add_part(name, (*first).*bytes, (*last).*bytes);
  }
  report::Calls calls(report.stacks);
  for (const report::Growth& site : busiest(change, most_sites))
    add("allocated", site.growth.bytes, site.blocks.amount,
        {.name = name_of_site(calls, site.blocks.stack), .holder = "-"});
  for (const auto& [now, more] : std::span(change.resources).first(std::min(change.resources.size(), most_sites)))
    add(name(now.kind), 0, now.amount, {.name = name_of_site(calls, now.stack), .holder = report::printable(now.what)});
  return lines;
}

}  // namespace bt::growth
