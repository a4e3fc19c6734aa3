// backtrack watch: takes snapshot after snapshot, and shows the sites that grow fastest.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "cli/commands/commands.hpp"
#include "cli/io/live_target.hpp"
#include "cli/reporting/reporter.hpp"
#include "growth/history.hpp"
#include "growth/series.hpp"
#include "growth/watch_table.hpp"

namespace bt::cli {
namespace {

constexpr options::Option round_count{
    .name = "--count", .kind = options::Kind::number, .least = 1, .most = 1'000'000'000};
/// Rates are over this many snapshots, so that a buffer that comes and goes does not top the table.
constexpr std::size_t moments_in_a_rate = 10;

std::chrono::milliseconds interval_of(const Invocation& invocation) {
  constexpr double shortest = 0.01;
  constexpr double longest = 86'400;
  const std::string word = invocation.value("--interval").value_or("2");
  double seconds = 0;
  const auto [end, failure] = std::from_chars(word.data(), word.data() + word.size(), seconds);
  if (failure != std::errc{} || *end != '\0' || std::isnan(seconds) || seconds < shortest || seconds > longest) {
    throw UsageError(fmt::format("--interval takes seconds from {} to {}, not '{}'", shortest, longest, word));
  }
  return std::chrono::milliseconds(std::llround(seconds * 1000));
}

/// The terminal is left in its usual mode, so there is nothing to undo at Ctrl-C, and the last table stays in view.
class Display {
 public:
  void show(const report::Report& report, const report::Change& change, const std::string& title) {
    if (!in_place_) return output_.write(growth::watch_lines(report, change));
    growth::Screen screen{.colour = output_.wants_colour()};
    if (winsize size{}; ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0) {
      screen.columns = size.ws_col;
      screen.rows = size.ws_row;
    }
    const std::string table = growth::watch_table(report, change, title, screen);
    // Up to the last table's first line, and clear from there down.
    output_.write((lines_shown_ > 0 ? fmt::format("\x1b[{}F\x1b[J", lines_shown_) : "") + table);
    lines_shown_ = std::ranges::count(table, '\n');
  }

 private:
  static bool can_redraw() {
    const char* kind = std::getenv("TERM");
    return ::isatty(STDOUT_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
  }

  Output output_ = Output::standard(STDOUT_FILENO);
  bool in_place_ = can_redraw();
  std::ptrdiff_t lines_shown_ = 0;
};

int execute_watch(const Invocation& invocation) {
  const pid_t pid = pid_operand(invocation);
  const std::chrono::milliseconds interval = interval_of(invocation);
  const std::optional<std::uint64_t> count = flag_number(invocation, round_count);
  report::Settings rules = Reporter(invocation.settings).rules();
  rules.reachable = rules.whole_profile = true;
  symbols::Resolver resolver = make_resolver(invocation.settings, Caching::in_background);
  const run::LiveProcess process = run::LiveProcess::find(pid);

  Display display;
  growth::History history(moments_in_a_rate);
  snapshot::Snapshot snapshot = take_snapshot(process);
  try {
    for (std::uint64_t round = 1;; ++round) {
      const report::Report report = report::build({&snapshot, 1}, resolver, rules);
      display.show(report, history.add(report, snapshot.process.time),
                   fmt::format("pid {}: {}", process.pid(), fmt::join(snapshot.process.command, " ")));
      if (round == count) return status::clean;
      if (process.ends_within(interval)) throw run::ProcessEnded(process.name() + " has ended");
      const snapshot::Snapshot earlier = std::exchange(snapshot, take_snapshot(process));
      if (growth::difference_of_programs(earlier, snapshot)) history = growth::History(moments_in_a_rate);  // An exec.
    }
  } catch (const run::ProcessEnded& end) {
    show_error(end.what());
    return status::clean;
  }
}

}  // namespace

Command watch_command() {
  return {.name = "watch",
          .summary = "Show the sites that grow fastest in a process that runs under backtrack",
          .operands = "PID",
          .options = {options::Id::debug_dir, options::Id::store},
          .flags = {{.names = "--interval", .value_name = "SECONDS", .help = "The rest between snapshots (default: 2)"},
                    {.names = "--count", .value_name = "N", .help = "Stop after this many snapshots"}},
          .execute = execute_watch};
}

}  // namespace bt::cli
