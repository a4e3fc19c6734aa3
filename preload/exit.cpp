// Every orderly way for a process to end.
#include "preload/exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "options/parse.hpp"
#include "preload/environment.hpp"
#include "preload/examination.hpp"
#include "preload/interpose.hpp"
#include "preload/process.hpp"
#include "preload/runtime.hpp"
#include "preload/verdicts.hpp"

namespace bt::preload {
namespace {

using Exit = void(int);
constinit Next<Exit> next_exit("exit");
constinit Next<Exit> next_quick_exit("quick_exit");
constinit Next<Exit> next_immediate_exit("_exit");
constinit Next<int(int, int)> next_daemon("daemon");
constinit std::atomic<int> quick_exit_status = 0;

/// Children inherit LD_PRELOAD, so there statuses are left alone unless the user asks.
std::optional<int> status_for_findings() {
  if (process.forked) return std::nullopt;
  if (settings.exit_code || was_preloaded()) return settings.exit_code;
  return static_cast<int>(options::fallback(options::Id::exit_code).number);
}

int status_after(Judgement judgement, int status) {
  return (status & 0xff) == 0 && judgement == Judgement::findings ? status_for_findings().value_or(status) : status;
}

/// The frames of `leaving_by`, and all below, lie over dead ones and are full of stale pointers. They are no roots.
[[gnu::noinline]] Judgement end(int status, Exit* leaving_by, bool is_final) {
  ensure_started();
  if (process.is_borrowed()) return Judgement::unavailable;
  const scan::Thread caller = calling_thread(os::cpu::Registers::here(), reinterpret_cast<void*>(leaving_by));
  return judge_at_end(caller, {.exit_code = static_cast<std::uint32_t>(status) & 0xff, .is_final = is_final});
}

/// Several threads may be in exit at once, and one that found no handler left would end the process under the scan. So
/// this one is registered several times over, and holds each of them until the scan is done.
void on_program_exit(int status, void* /*argument*/) {
  static constinit std::atomic<std::uint32_t> begun_in = 0;
  static constinit std::atomic<std::uint32_t> done_in = 0;
  static constinit Judgement judgement = Judgement::unavailable;
  const auto pid = static_cast<std::uint32_t>(process.pid);
  if (done_in != pid) {
    on_exit(on_program_exit, nullptr);
    const os::SignalMask stoppable(os::all_signals & ~os::signal_bit(scan::stop_signal));
    if (begun_in.exchange(pid) != pid) {
      judgement = end(status, next_exit.get(), false);
      done_in = pid;
      os::wake_all(done_in);
    }
    for (std::uint32_t seen = 0; (seen = done_in) != pid;) os::wait_while(done_in, seen);
  }
  // A second exit goes on where the first is, and still flushes the streams.
  if (status_after(judgement, status) != status) next_exit(status_after(judgement, status));
}

void on_quick_exit() {
  const int status = quick_exit_status;
  if (const int changed = status_after(end(status, next_quick_exit.get(), false), status); changed != status)
    next_immediate_exit(changed);
}

[[noreturn]] void exit_immediately(int status) {
  next_immediate_exit(before_immediate_exit(status));
  __builtin_unreachable();
}

}  // namespace

void watch_exit() {
  static constinit std::atomic<bool> watching = false;
  if (watching.exchange(true)) return;
  for (int i = 0; i < 4; ++i) on_exit(on_program_exit, nullptr);
  at_quick_exit(on_quick_exit);
}

int before_immediate_exit(int status) {
  // Without us the process would be gone by now, so no signal may change its fate any more.
  os::call(SYS_rt_sigprocmask, SIG_SETMASK, &os::all_signals, nullptr, sizeof os::all_signals);
  return status_after(end(status, nullptr, true), status);
}

extern "C" {

/// Another library's constructor may call exit before ours has run.
[[gnu::used]] Exit* bt_before_exit() {
  watch_exit();
  return next_exit.get();
}
BT_INTERPOSE_WITHOUT_FRAME(exit, bt_before_exit);

[[gnu::used]] Exit* bt_before_quick_exit(int status) {
  quick_exit_status = status;
  watch_exit();
  return next_quick_exit.get();
}
BT_INTERPOSE_WITHOUT_FRAME(quick_exit, bt_before_quick_exit);

BT_EXPORT void _exit(int status) { exit_immediately(status); }
BT_EXPORT void _Exit(int status) noexcept { exit_immediately(status); }

/// The parent leaves from inside the C library, where we cannot see it.
BT_EXPORT int daemon(int keep_directory, int keep_streams) noexcept {
  end(0, nullptr, false);
  return next_daemon(keep_directory, keep_streams);
}

}  // extern "C"

}  // namespace bt::preload
