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
#include "cli/io/snapshot_archive.hpp"
#include "cli/io/temporary_attachment.hpp"
#include "cli/reporting/reporter.hpp"
#include "growth/history.hpp"
#include "growth/series.hpp"
#include "growth/watch_table.hpp"

namespace bt::cli {
namespace {

constexpr options::Option round_count{
    .name = "--count", .kind = options::Kind::number, .least = 1, .most = 1'000'000'000};
constexpr options::Option most_kept{.name = "--keep", .kind = options::Kind::number, .least = 1, .most = 1'000'000};
constexpr options::Option resident_limit{
    .name = "--when-resident", .kind = options::Kind::bytes, .least = 1, .most = std::uint64_t{1} << 60};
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

using Occasion = SnapshotArchive::Occasion;

/// Says when the next snapshot is due.
class Schedule {
 public:
  explicit Schedule(const Invocation& invocation)
      : interval_(interval_of(invocation)), limit_(flag_number(invocation, resident_limit)) {}

  /// Past the limit, each further tenth is an occasion of its own.
  Occasion occasion_for(const run::LiveProcess& process) {
    if (!limit_) return Occasion::round;
    const std::uint64_t resident = process.resident_bytes();
    if (resident <= *limit_) threshold_ = 0;
    if (resident <= std::max(*limit_, threshold_)) return Occasion::round;
    threshold_ = resident + resident / 10;
    return Occasion::over_limit;
  }

  /// Nothing if we are asked to end. Throws ProcessEnded.
  std::optional<Occasion> rest(const run::LiveProcess& process) {
    constexpr std::chrono::milliseconds glance{50};
    for (auto left = interval_; !TemporaryAttachment::is_asked_to_end(); left -= glance) {
      if (process.ends_within(std::min(left, glance))) throw run::ProcessEnded(process.name() + " has ended");
      if (const Occasion occasion = occasion_for(process); occasion == Occasion::over_limit || left <= glance)
        return occasion;
    }
    return std::nullopt;
  }

 private:
  std::chrono::milliseconds interval_;
  std::optional<std::uint64_t> limit_;
  std::uint64_t threshold_ = 0;
};

std::optional<SnapshotArchive> archive_of(const Invocation& invocation) {
  const std::optional<std::uint64_t> most = flag_number(invocation, most_kept);
  if (const std::optional<std::string> folder = invocation.value("--snapshot-dir"))
    return SnapshotArchive(*folder, most.value_or(100));
  for (const std::string_view name : {most_kept.name, resident_limit.name}) {
    if (invocation.has(name)) throw UsageError(fmt::format("{} needs --snapshot-dir", name));
  }
  return std::nullopt;
}

bool is_to_attach(const Invocation& invocation, const run::LiveProcess& process) {
  if (process.presence() != run::Presence::none || process.ends_within({})) return false;
  if (invocation.has("--attach") || user_wants_to_attach(process)) return true;
  throw std::runtime_error(process.name() +
                           " is not under backtrack: watch it with --attach, or start it with `backtrack run`");
}

int execute_watch(const Invocation& invocation) {
  const pid_t pid = pid_operand(invocation);
  Schedule schedule(invocation);
  const std::optional<std::uint64_t> count = flag_number(invocation, round_count);
  const std::optional<SnapshotArchive> archive = archive_of(invocation);
  report::Settings rules = Reporter(invocation.settings).rules();
  rules.reachable = rules.whole_profile = true;
  symbols::Resolver resolver = make_resolver(invocation.settings, Caching::in_background);
  const run::LiveProcess process = run::LiveProcess::find(pid);
  std::optional<TemporaryAttachment> attachment;
  if (is_to_attach(invocation, process)) attachment.emplace(process);

  const auto take = [&](Occasion occasion) {
    snapshot::Snapshot taken = take_snapshot(process);
    // A disk that is full now may have room for the one that matters.
    if (archive) attempt([&] { archive->add(taken, process.pid(), occasion); });
    return taken;
  };
  Display display;
  growth::History history(moments_in_a_rate);
  snapshot::Snapshot snapshot = take(schedule.occasion_for(process));
  try {
    for (std::uint64_t round = 1;; ++round) {
      const report::Report report = report::build({&snapshot, 1}, resolver, rules);
      display.show(report, history.add(report, snapshot.process.time),
                   fmt::format("pid {}: {}", process.pid(), fmt::join(snapshot.process.command, " ")));
      const std::optional<Occasion> occasion = round != count ? schedule.rest(process) : std::nullopt;
      if (!occasion) return status::clean;
      const snapshot::Snapshot earlier = std::exchange(snapshot, take(*occasion));
      if (growth::difference_of_programs(earlier, snapshot)) history = growth::History(moments_in_a_rate);  // An exec.
    }
  } catch (const run::ProcessEnded& end) {
    show_error(end.what());
    return status::clean;
  }
}

}  // namespace

Command watch_command() {
  return {
      .name = "watch",
      .summary = "Show the sites that grow fastest in a running process",
      .operands = "PID",
      .options = {options::Id::debug_dir, options::Id::store},
      .flags = {{.names = "--interval", .value_name = "SECONDS", .help = "The rest between snapshots (default: 2)"},
                {.names = "--count", .value_name = "N", .help = "Stop after this many snapshots"},
                {.names = "--attach", .help = "If the process is not under backtrack, attach to it until this ends"},
                {.names = "--snapshot-dir", .value_name = "DIR", .help = "Keep the snapshots there"},
                {.names = "--keep", .value_name = "N", .help = "The most snapshots in that folder (default: 100)"},
                {.names = "--when-resident",
                 .value_name = "BYTES",
                 .help = "Take one at once when resident memory passes this, and at each further tenth"}},
      .execute = execute_watch};
}

}  // namespace bt::cli
