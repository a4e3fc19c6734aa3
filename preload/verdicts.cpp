#include "preload/verdicts.hpp"

#include "preload/examination.hpp"
#include "preload/journal.hpp"
#include "preload/live.hpp"
#include "preload/process.hpp"
#include "preload/raw_report.hpp"

namespace bt::preload {
namespace {

using snapshot::Event;
using snapshot::Unchecked;
using Bytes = std::optional<std::string_view>;

/// A scan that was made ahead of the end, and the process that made it. A forked child makes its own.
constinit os::Immortal<std::optional<Examination>> early_examination;
constinit int early_examiner = 0;

Judgement have_reported(const Bytes& snapshot, const Examination& examination) {
  const Judgement judgement = snapshot ? ask_reporter(*snapshot) : Judgement::unavailable;
  if (is_verdict(judgement)) return judgement;
  const os::Text text = raw_report(examination.census(), examination.failure());
  print_report(text);
  return examination.has_findings() ? Judgement::findings : text.empty() ? Judgement::clean : Judgement::incomplete;
}

void journal_end(const Bytes& snapshot) {
  if (snapshot && append_to_journal(*snapshot)) return;
  scan::ProcessRecord record = process.record(Event::endangered);
  record.unchecked = snapshot ? Unchecked::write_failed : Unchecked::out_of_room;
  append_to_journal(record);
}

Judgement deliver_end(Examination& examination, const Ending& ending) {
  scan::ProcessRecord record = process.record(Event::ended);
  record.exit_code = ending.exit_code;
  record.signal = ending.signal;
  examination.add_bad_frees(ending.fatal_bad_free);
  const Bytes snapshot = examination.finish(record, ending.crash);
  if (is_under_run()) {
    journal_end(snapshot);
    return Judgement::unavailable;
  }
  // Starting the reporter costs more than many a descendant does.
  const bool has_news =
      !record.descendant || examination.failure() || examination.has_findings() || settings.list_reachable;
  return has_news && examination.failure() != Unchecked::skipped ? have_reported(snapshot, examination)
                                                                 : Judgement::clean;
}

std::uint64_t count_leaked_blocks(const scan::Forest& forest) {
  std::uint64_t count = 0;
  for (const scan::Forest::Group& group : forest.groups()) {
    if (forest.holders()[group.holder].verdict == snapshot::Verdict::leaked) count += group.amount.blocks;
  }
  return count;
}

/// The reporter knows the suppressions. It answers with the number of blocks that count, on a line before its report.
Checked ask_for_count(Examination& examination) {
  os::Text answer;
  const Bytes snapshot = examination.finish(process.record(Event::check));
  Checked checked;
  if (snapshot && is_verdict(ask_reporter(*snapshot, &answer))) {
    std::string_view rest = answer;
    checked = {os::to_number(os::take_until(rest, "\n")), {rest}};
  } else {
    checked = {count_leaked_blocks(examination.census().forest),
               raw_report(examination.census(), examination.failure())};
  }
  if (examination.failure()) checked.leaked_blocks.reset();
  if (checked.leaked_blocks == 0U) checked.report = {};
  return checked;
}

}  // namespace

Judgement judge_at_end(const scan::Thread& caller, const Ending& ending) {
  Judgement judgement = Judgement::unavailable;
  const Turn turn;
  turn.run([&] {
    end_live_snapshots();
    if (std::exchange(early_examiner, 0) == process.pid) {
      judgement = deliver_end(**early_examination, ending);
      return;
    }
    Examination examination;
    examination.stop_threads(caller);
    examination.scan(settings.list_reachable);
    judgement = deliver_end(examination, ending);
    if (ending.is_final) examination.leave_threads_stopped();
  });
  return judgement;
}

void scan_ahead_of_end(const scan::Thread& caller) {
  const Turn turn;
  if (std::exchange(early_examiner, process.pid) == process.pid) return;
  turn.run([&] {
    Examination& examination = early_examination->emplace();
    examination.stop_threads(caller);
    examination.scan(settings.list_reachable);
    examination.resume_threads();
  });
}

Checked check_now(const scan::Thread& caller, track::SiteId first_site) {
  Checked checked{.leaked_blocks = 0};
  const Turn turn;
  turn.run([&] {
    Examination examination(first_site);
    examination.stop_threads(caller);
    examination.scan(false);
    examination.resume_threads();
    if (examination.failure() || examination.has_leaks()) checked = ask_for_count(examination);
  });
  return checked;
}

void have_files_checked() {
  const scan::ProcessRecord record = process.record(Event::started);
  if (is_under_run() || record.descendant) return;
  const os::SignalMask blocked;
  scan::SnapshotBuilder builder(*tracker, own_code);
  const Bytes snapshot = builder.finish(record);
  // The reporter has said why.
  if (snapshot && ask_reporter(*snapshot) == Judgement::refused) os::call(SYS_exit_group, wrong_usage_status);
}

void report_bad_frees_now() {
  const Turn turn;
  turn.run([] {
    Examination examination;
    examination.add_bad_frees();
    have_reported(examination.finish(process.record(Event::live)), examination);
    tracker->bad_frees().forget_all();
  });
}

}  // namespace bt::preload
