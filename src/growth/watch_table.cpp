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
#include "report/text/page.hpp"
#include "report/words.hpp"

namespace bt::growth {
namespace {

struct Grower {
  const report::Growth* site;
  bool leaked;
  std::string name;
  std::string holder;
};

std::vector<Grower> fastest(const report::Report& report, const report::Change& change, std::size_t most) {
  std::vector<Grower> growers;
  growers.reserve(change.leaks.size() + change.reachable.size());
  for (const report::Growth& site : change.leaks) growers.push_back({&site, true});
  for (const report::Growth& site : change.reachable) growers.push_back({&site, false});
  report::sort_stably(growers, [](const Grower& grower) { return ~grower.site->growth.bytes; });
  if (growers.size() > most) growers.erase(growers.begin() + static_cast<std::ptrdiff_t>(most), growers.end());

  report::Calls calls(report.stacks);
  for (Grower& grower : growers) {
    const report::Landmark made = landmark_of(calls, grower.site->blocks.stack);
    grower.name = report::printable(made.function + (made.place.empty() ? "" : " ") + made.place);
    grower.holder = grower.site->holders.empty() ? "nothing: it is leaked"
                                                 : report::printable(describe_holder(grower.site->holders[0].holder));
  }
  return growers;
}

double per_second(std::int64_t bytes, const report::Change& change) {
  const double seconds = seconds_spanned(change);
  return seconds > 0 ? static_cast<double>(bytes) / seconds : 0;
}

std::string rounded_rate(std::int64_t bytes, const report::Change& change) {
  return (bytes > 0 ? "+" : "") + rounded_bytes(per_second(bytes, change)) + "/s";
}

std::string rounded_size(const report::Amount& amount) { return rounded_bytes(static_cast<double>(amount.bytes)); }

}  // namespace

std::string watch_table(const report::Report& report, const report::Change& change, const std::string& title,
                        const Screen& screen) {
  using report::Tone;
  constexpr std::size_t other_lines = 5;
  constexpr std::size_t number_columns = 38;
  constexpr std::size_t narrowest = 50;
  const std::size_t width = std::max(screen.columns, narrowest) - 1;
  const std::vector<Grower> growers = fastest(report, change, std::max(screen.rows, other_lines + 1) - other_lines);

  std::ostringstream out;
  report::Page page(out, screen.colour);
  page.line({{report::clipped(report::printable(title), width), Tone::strong}});
  const bool has_rate = change.moments.size() > 1;
  const std::string totals =
      fmt::format("{} reachable, {} leaked", rounded_size(report.totals.reachable), rounded_size(report.totals.leaked));
  const std::string trend =
      fmt::format(", {} in the last {}", rounded_rate(change.net.bytes, change), rounded_time(seconds_spanned(change)));
  page.line({{report::clipped(totals + (has_rate ? trend : ""), width)}});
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
  return lines;
}

}  // namespace bt::growth
