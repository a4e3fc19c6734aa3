// backtrack diff: says what grew between snapshots.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/io/live_target.hpp"
#include "cli/io/snapshot_files.hpp"
#include "cli/reporting/reporter.hpp"
#include "growth/diff_text.hpp"
#include "growth/series.hpp"
#include "report/words.hpp"

namespace bt::cli {
namespace {

using snapshot::Snapshot;

constexpr options::Option fail_over{
    .name = "--fail-over", .kind = options::Kind::bytes, .most = std::uint64_t{1} << 60};

/// A run's file has all its processes. The one that counts is that of the first snapshot, or else the command.
Snapshot read_moment(const std::string& path, std::span<const Snapshot> earlier) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    throw std::runtime_error(path + " is a directory: name the snapshots to compare");
  }
  std::vector<Snapshot> snapshots = read_snapshots({path});
  const auto same = std::ranges::find_if(
      snapshots, [&](const Snapshot& one) { return !earlier.empty() && growth::of_same_process(earlier[0], one); });
  Snapshot snapshot = std::move(same != snapshots.end() ? *same : snapshots.front());
  require_checked(snapshot, "the process in " + path);
  if (!snapshot.totals.reachable_listed) {
    throw std::runtime_error(path + " has only the sum of what is reachable: run the program again with --reachable");
  }
  snapshot.process.descendant = false;  // It was asked about, so it is no system helper.
  return snapshot;
}

std::vector<Snapshot> read_series(const std::vector<std::string>& paths) {
  std::vector<Snapshot> series;
  for (const std::string& path : paths) {
    series.push_back(read_moment(path, series));
    if (const std::optional<std::string> reason = growth::difference_of_programs(series.front(), series.back())) {
      throw std::runtime_error(fmt::format("{} and {} are snapshots of {}", paths.front(), path, *reason));
    }
  }
  return series;
}

/// Estimates come and go by chance, and a sum of those that rose would fail a heap that stands still.
std::uint64_t growth_to_judge(const report::Report& report) {
  const report::Change& change = *report.change;
  if (!is_sampled(report)) return static_cast<std::uint64_t>(change.grown.bytes + change.leaked.bytes);
  std::int64_t exact = change.net.bytes;
  for (const report::Growth& site : change.reachable)
    exact += site.blocks.allocator == snapshot::Allocator::mmap ? site.growth.bytes : 0;
  return static_cast<std::uint64_t>(std::max<std::int64_t>(exact, 0));
}

int execute_diff(const Invocation& invocation) {
  if (invocation.operands.size() < 2) throw UsageError("two snapshots are needed, the old and the new");
  const std::optional<std::uint64_t> limit = flag_number(invocation, fail_over);
  const Reporter reporter(invocation.settings);
  const ReportFiles files(invocation.settings);
  const Output text = Output::standard(files.use_standard_output() ? STDERR_FILENO : STDOUT_FILENO);

  const std::vector<Snapshot> series = read_series(invocation.operands);
  reporter.require_what_was_asked(series);
  symbols::Resolver resolver = make_resolver(invocation.settings, Caching::in_background);
  const report::Report report = growth::build_diff(series, resolver, reporter.rules());
  const bool written = files.write(report, report.processes.front().pid);

  std::ostringstream out;
  growth::write_diff_text(out, report,
                          {.colour = text.wants_colour(), .full = invocation.settings.has(options::Id::full)});
  const std::uint64_t growth = growth_to_judge(report);
  const bool over = limit && growth > *limit;
  if (over)
    out << fmt::format("The growth of {} is over the limit of {}.\n", report::in_bytes(growth),
                       report::in_bytes(*limit));
  text.write(out.view());
  if (!written) return status::failed;
  return over ? status::findings : status::clean;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Say what grew between snapshots of a program, and who holds it",
          .operands = "OLD [BETWEEN...] NEW",
          .scopes = {options::Scope::report},
          .flags = {{.names = "--fail-over",
                     .value_name = "BYTES",
                     .help = "Exit with 23 if growth and new leaks come to more than this"}},
          .execute = execute_diff};
}

}  // namespace bt::cli
