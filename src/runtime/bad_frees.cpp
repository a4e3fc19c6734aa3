#include "runtime/bad_frees.hpp"

#include <bit>
#include <cstdlib>

#include "runtime/checks.hpp"
#include "runtime/fatal_signals.hpp"
#include "runtime/journal.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

struct Listener {
  backtrack_bad_free_callback callback = nullptr;
  void* context = nullptr;
};
constinit os::Mutex listener_mutex;
constinit Listener listener;

Listener present_listener() {
  const os::Lock lock(listener_mutex);
  return listener;
}

void tell_listener(const track::BadFree& bad) {
  const auto [callback, context] = present_listener();
  if (callback == nullptr) return;
  os::Vector<void*> frames;
  if (bad.stack != capture::StackId::none) {
    for (const capture::Slot frame : tracker->recorder().stacks()[bad.stack].frames())
      frames.push_back(os::pointer_to(frame.value()));
  }
  const char* kind = name(bad.kind).begin();  // A literal, so the callback may keep it.
  const backtrack_bad_free told{kind, os::pointer_to(bad.address), bad.block.size(), frames.data(), frames.size()};
  const int saved_errno = errno;
  callback(&told, context);
  errno = saved_errno;
}

/// A bad free in a loop must not fill the disk. Its exact count comes with the last snapshot.
bool is_worth_journaling(std::uint64_t count) { return count <= 128 || std::has_single_bit(count); }

[[gnu::noinline]] void journal_bad_free(const track::BadFree& counted) {
  track::SnapshotBuilder builder = new_snapshot();
  builder.add_bad_free(counted, settings.abort_on_bad_free);
  if (const auto snapshot = builder.finish(process.record(snapshot::Event::bad_free))) append_to_journal(*snapshot);
}

[[noreturn, gnu::noinline]] void abort_at(const track::BadFree& counted) {
  check_at_end(calling_thread(os::cpu::Registers::here()), {.signal = SIGABRT, .fatal_bad_free = counted.serial});
  stop_watching_fatal_signals();
  std::abort();
}

}  // namespace

void set_bad_free_callback(backtrack_bad_free_callback callback, void* context) {
  const os::Lock lock(listener_mutex);
  listener = {callback, context};
}

void on_bad_free(const track::BadFree& bad, const track::BadFree& counted) {
  if (is_under_run() && is_worth_journaling(counted.count)) journal_bad_free(counted);
  tell_listener(bad);
  if (settings.abort_on_bad_free) abort_at(counted);
}

}  // namespace bt::runtime
