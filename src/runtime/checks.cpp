#include "runtime/checks.hpp"

#include "runtime/environment.hpp"
#include "runtime/errors.hpp"
#include "runtime/journal.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/live.hpp"
#include "runtime/process.hpp"
#include "runtime/raw_report.hpp"

namespace bt::runtime {
namespace {

using snapshot::Event;
using snapshot::Unchecked;
using Bytes = std::optional<std::string_view>;

/// A scan that was made ahead of the end, and the process that made it. A forked child makes its own.
constinit os::Immortal<std::optional<LeakCheck>> early_check;
constinit int early_checker = 0;

bool has_made_report(std::optional<ReporterStatus> status) { return status && status != ReporterStatus::refused; }

/// Returns whether the report has findings.
bool print_report_of(const Bytes& snapshot, const LeakCheck& check) {
  const std::optional<ReporterStatus> status = snapshot ? ask_reporter(*snapshot) : std::nullopt;
  if (has_made_report(status)) return status == ReporterStatus::findings;
  print_report(raw_report(check, 0));
  return check.has_findings();
}

void journal_end(const Bytes& snapshot) {
  if (snapshot && append_to_journal(*snapshot)) return;
  track::ProcessRecord record = process.record(Event::may_go_unchecked);
  record.unchecked = snapshot ? Unchecked::write_failed : Unchecked::out_of_room;
  append_to_journal(record);
}

bool deliver_end(LeakCheck& check, const Ending& ending) {
  track::ProcessRecord record = process.record(Event::ended);
  record.exit_code = ending.exit_code;
  record.signal = ending.signal;
  record.junk_pointer = ending.junk_pointer;
  check.add_errors(0, ending.fatal_error);
  const Bytes snapshot = check.finish(record, ending.crash);
  if (is_under_run()) {
    journal_end(snapshot);
    return false;
  }
  if (check.failure() == Unchecked::sanitizer && !was_preloaded()) {
    // A test program that links us is built and run in both ways, and that is no fault.
    print_report(os::Text{"backtrack: process ", os::Digits(record.pid),
                          " was not checked, since a sanitizer or valgrind has taken over its malloc.\n"});
    return false;
  }
  // Starting the reporter costs more than many a descendant does.
  const bool has_news =
      !record.descendant || check.failure() || check.has_findings() || settings.list_reachable || settings.profile;
  return has_news && check.failure() != Unchecked::skipped && print_report_of(snapshot, check);
}

void scan_for_end(LeakCheck& check, bool caller_is_exiting) {
  check.list_resources();
  check.measure_memory(settings.profile || settings.list_reachable);
  check.scan(settings.list_reachable, caller_is_exiting);
}

std::uint64_t count_leaked_blocks(const scan::Forest& forest) {
  std::uint64_t count = 0;
  for (const scan::Forest::Group& group : forest.groups()) {
    if (forest.holders()[group.holder].reachability == snapshot::Reachability::leaked) count += group.amount.blocks;
  }
  return count;
}

/// The reporter knows the suppressions. It answers with the number of blocks and other findings that count, on a line
/// before its report.
Checked ask_for_count(LeakCheck& check, std::uint32_t errors_since, std::uint64_t other_findings) {
  os::Text answer;
  const Bytes snapshot = check.finish(process.record(Event::check));
  Checked checked;
  if (snapshot && has_made_report(ask_reporter(*snapshot, &answer))) {
    std::string_view rest = answer;
    checked = {os::to_number(os::take_until(rest, "\n")), {rest}};
  } else {
    checked = {count_leaked_blocks(check.census().forest) + other_findings, raw_report(check, errors_since)};
  }
  if (check.failure()) checked.count.reset();
  if (checked.count == 0U) checked.report = {};
  return checked;
}

}  // namespace

bool check_at_end(const scan::Thread& caller, const Ending& ending) {
  bool has_findings = false;
  const ScanLock lock;
  lock.run([&] {
    end_live_snapshots();
    if (process.is_attached()) return;
    LeakCheck check;
    const bool has_scanned = std::exchange(early_checker, 0) == process.pid;
    check.stop_threads(caller);
    check.check_heap();
    if (!has_scanned) scan_for_end(check, ending.exit_code.has_value());
    has_findings = deliver_end(has_scanned ? **early_check : check, ending);
    if (ending.is_final) check.leave_threads_stopped();
  });
  return has_findings;
}

void scan_ahead_of_end(const scan::Thread& caller) {
  const ScanLock lock;
  if (std::exchange(early_checker, process.pid) == process.pid) return;
  lock.run([&] {
    LeakCheck& check = early_check->emplace();
    check.stop_threads(caller);
    scan_for_end(check, false);
    check.resume_threads();
  });
}

Checked check_now(const scan::Thread& caller, track::SiteId first_site, std::optional<std::uint32_t> errors_since) {
  Checked checked{.count = 0};
  os::Vector<track::Error> noticed;
  {
    const ScanLock lock;
    lock.run([&] {
      LeakCheck check(first_site);
      check.stop_threads(caller);
      const std::uint32_t before = tracker->errors().moment();
      if (errors_since) {
        check.list_resources();
        check.check_heap();
      }
      tracker->errors().for_each(before, [&](const track::Error& error) { noticed.push_back(error); });
      check.scan(false);
      check.resume_threads();
      const std::uint32_t since = errors_since.value_or(~std::uint32_t{0});
      const std::uint64_t others = check.add_errors(since) + check.resource_count();
      if (check.failure() || check.has_leaks() || others > 0) checked = ask_for_count(check, since, others);
    });
  }
  for (const track::Error& error : noticed) on_error(error, error);
  return checked;
}

void have_files_checked() {
  const track::ProcessRecord record = process.record(Event::started);
  if (is_under_run() || record.descendant) return;
  const os::SignalMask blocked;
  track::SnapshotBuilder builder = new_snapshot();
  const Bytes snapshot = builder.finish(record);
  // The reporter has said why.
  if (snapshot && ask_reporter(*snapshot) == ReporterStatus::refused) os::call(SYS_exit_group, wrong_usage_status);
}

void report_errors_now() {
  const ScanLock lock;
  lock.run([] {
    LeakCheck check;
    check.add_errors();
    print_report_of(check.finish(process.record(Event::live)), check);
    tracker->errors().forget_all();
  });
}

}  // namespace bt::runtime
