#include "preload/bad_frees.hpp"

#include <bit>
#include <cstdlib>

#include "preload/examination.hpp"
#include "preload/fatal_signals.hpp"
#include "preload/journal.hpp"
#include "preload/process.hpp"
#include "preload/runtime.hpp"

namespace bt::preload {
namespace {

/// A bad free in a loop must not fill the disk. Its exact count comes with the last snapshot.
bool is_worth_journaling(std::uint64_t count) { return count <= 128 || std::has_single_bit(count); }

[[gnu::noinline]] void journal_bad_free(const track::BadFree& record) {
  scan::SnapshotBuilder builder(*tracker, own_code);
  builder.add_bad_free(record, settings.abort_on_bad_free);
  if (const auto snapshot = builder.finish(process.record(snapshot::Event::bad_free))) append_to_journal(*snapshot);
}

[[noreturn, gnu::noinline]] void abort_at(const track::BadFree& record) {
  const scan::Thread caller = scan::Thread::current(registers_of_program(os::cpu::Registers::here()));
  examine_at_end(caller, {.signal = SIGABRT, .fatal_bad_free = record.serial});
  stop_watching_fatal_signals();
  std::abort();
}

}  // namespace

void on_bad_free(const track::BadFree& /*bad*/, const track::BadFree& record) {
  if (is_under_run() && is_worth_journaling(record.count)) journal_bad_free(record);
  if (settings.abort_on_bad_free) abort_at(record);
}

}  // namespace bt::preload
