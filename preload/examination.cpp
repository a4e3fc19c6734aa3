#include "preload/examination.hpp"

#include <array>
#include <atomic>

#include "capture/cursor.hpp"
#include "os/file.hpp"
#include "os/side_thread.hpp"
#include "preload/environment.hpp"
#include "preload/journal.hpp"
#include "preload/process.hpp"
#include "preload/raw_report.hpp"
#include "preload/runtime.hpp"
#include "scan/scan.hpp"
#include "scan/snapshot_builder.hpp"
#include "scan/stopped_threads.hpp"

namespace bt::preload {
namespace {

using snapshot::Event;
using snapshot::Unchecked;

constinit std::atomic<std::uint32_t> turn_taken = 0;
alignas(16) constinit std::array<std::byte, 64 << 10> work_stack{};

/// Runs `work()` with no other examination under way, all signals blocked, and room on the stack and for descriptors.
void in_turn(auto&& work) {
  const os::SignalMask blocked;
  while (turn_taken.exchange(1) != 0) {
    const os::SignalMask stoppable(os::all_signals & ~os::signal_bit(scan::stop_signal));
    os::wait_while(turn_taken, 1);
  }
  os::cpu::call_on_stack(os::address_of(work_stack.data()) + work_stack.size(),
                         [&] { os::with_spare_descriptors(work); });
  turn_taken = 0;
  os::wake_all(turn_taken);
}

/// The process at a standstill, and what a scan of it finds.
class Examination {
 public:
  Examination(const scan::Thread& caller, track::SiteId first_site, bool list_reachable) {
    if (process.unchecked) {
      scan_.failure = process.unchecked;
      return;
    }
    // A child that has made no block has none to answer for.
    if (first_site == tracker->sites().next_id()) return;

    const scan::StoppedThreads& threads = stopped_.emplace(caller);
    gate.store(Mode::paused);
    if (threads.complete())
      scan_ = scan::scan_process(threads.all(), *tracker, *surroundings, {first_site, list_reachable, loader_image});
    if (!threads.complete() || (scan_.census.has_leaks && !threads.sleepers_lay_still()))
      scan_.failure = Unchecked::hidden_roots;
    if (scan_.failure && os::is_sandboxed()) scan_.failure = Unchecked::sandboxed;

    if (!scan_.failure) builder_.add_census(scan_.census, list_reachable);
    if (threads.has_sleepers() && scan_.census.has_leaks) {
      builder_.add_note("unseen-registers",
                        "A thread had every signal blocked, so only its stack could be scanned. A block that it held "
                        "in a register alone would count as leaked.");
    }
    gate.store(Mode::tracking);
    os::wake_all(gate.mode);
  }

  void resume_threads() { stopped_.reset(); }
  void leave_threads_stopped() { std::construct_at(&stopped_); }

  /// Completes the snapshot.
  std::optional<std::string_view> finish(scan::ProcessRecord& record, const Ending& ending) {
    record.exit_code = ending.exit_code;
    record.signal = ending.signal;
    record.crash = builder_.add_stack(ending.crash);
    record.unchecked = scan_.failure;
    tracker->bad_frees().for_each(
        [&](const track::BadFree& bad) { builder_.add_bad_free(bad, bad.serial == ending.fatal_bad_free); });
    add_notes();
    return builder_.finish(record);
  }

  os::Text raw_report() const { return preload::raw_report(scan_.census, scan_.failure); }
  bool has_findings() const { return (!scan_.failure && scan_.census.has_leaks) || !tracker->bad_frees().empty(); }

 private:
  void add_notes() {
    if (variable_at_start("PYTHONMALLOC").starts_with("malloc")) builder_.add_note("python-malloc", "");
    if (tracker->recorder().stacks().overflowed()) {
      builder_.add_note("cut-stacks", "backtrack ran out of room for stacks. Later ones have one frame, or none.");
    }
    if (!process.unchecked && !tracker->checks_families()) {
      builder_.add_note("deepbind",
                        "A library was opened with RTLD_DEEPBIND, so mismatched families of new, delete and free were "
                        "not checked from then on.");
    }
  }

  std::optional<scan::StoppedThreads> stopped_;
  scan::Scan scan_;
  scan::SnapshotBuilder builder_{*tracker, own_code};
};

Judgement report(const std::optional<std::string_view>& snapshot, const Examination& examination) {
  const Judgement judgement = snapshot ? ask_reporter(*snapshot) : Judgement::unavailable;
  if (judgement != Judgement::unavailable) return judgement;
  const os::Text text = examination.raw_report();
  os::write_all(report_descriptor(), text);
  return examination.has_findings() ? Judgement::findings : text.empty() ? Judgement::clean : Judgement::incomplete;
}

}  // namespace

Judgement examine_at_end(const scan::Thread& caller, const Ending& ending) {
  Judgement judgement = Judgement::unavailable;
  in_turn([&] {
    Examination examination(caller, process.first_site, settings.list_reachable);
    scan::ProcessRecord record = process.record(Event::ended);
    const std::optional<std::string_view> snapshot = examination.finish(record, ending);
    if (is_under_run()) {
      if (!snapshot || !append_to_journal(*snapshot)) {
        record = process.record(Event::endangered);
        record.unchecked = snapshot ? Unchecked::write_failed : Unchecked::out_of_room;
        append_to_journal(record);
      }
    } else if (record.unchecked != Unchecked::skipped &&
               (!record.descendant || record.unchecked || examination.has_findings() || settings.list_reachable)) {
      judgement = report(snapshot, examination);
    }
    if (ending.is_final) examination.leave_threads_stopped();
  });
  return judgement;
}

void report_bad_frees_now() {
  in_turn([] {
    Examination examination({}, tracker->sites().next_id(), false);
    scan::ProcessRecord record = process.record(Event::live);
    report(examination.finish(record, {}), examination);
    tracker->bad_frees().forget_all();
  });
}

void reset_examination_after_fork() { turn_taken = 0; }

os::cpu::Registers registers_of_program(os::cpu::Registers here, const void* function) {
  // The C library has few frames between exit and its handlers.
  constexpr int farthest = 8;
  capture::Cursor cursor(here, capture::StackMemory(here.sp()));
  while (own_code.contains(cursor.registers().pc())) {
    if (cursor.step() != capture::Step::moved) return here;
  }
  const os::cpu::Registers outside = cursor.registers();
  for (int i = 0; function != nullptr && i < farthest && cursor.step() == capture::Step::moved; ++i) {
    if (cursor.function_left() == os::address_of(function)) return cursor.registers();
  }
  return outside;
}

}  // namespace bt::preload
