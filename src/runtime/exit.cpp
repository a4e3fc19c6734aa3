#include "runtime/exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "options/parse.hpp"
#include "os/glibc/exports.hpp"
#include "runtime/checks.hpp"
#include "runtime/environment.hpp"
#include "runtime/leak_check.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

using Exit = void(int);
constinit glibc::Next<Exit> next_exit("exit");
constinit glibc::Next<Exit> next_quick_exit("quick_exit");
constinit glibc::Next<Exit> next_immediate_exit("_exit");
constinit std::atomic<int> quick_exit_status = 0;

/// Children inherit LD_PRELOAD, so there statuses are left alone unless the user asks.
std::optional<int> status_for_findings() {
  if (process.forked) return std::nullopt;
  if (settings.exit_code || was_preloaded()) return settings.exit_code;
  return static_cast<int>(options::fallback(options::Id::exit_code).number);
}

int status_after(bool has_findings, int status) {
  return (status & 0xff) == 0 && has_findings ? status_for_findings().value_or(status) : status;
}

/// The frames of `leaving_by`, and all below, lie over dead ones and are full of stale pointers. They are no roots.
[[gnu::noinline]] bool end(int status, Exit* leaving_by, bool is_final) {
  ensure_started();
  if (process.is_borrowed()) return false;
  const scan::Thread caller = calling_thread(os::cpu::Registers::here(), reinterpret_cast<void*>(leaving_by));
  return check_at_end(caller, {.exit_code = static_cast<std::uint32_t>(status) & 0xff, .is_final = is_final});
}

/// Several threads may be in exit at once, and one that found no handler left would end the process under the scan. So
/// this one is registered several times over, and holds each of them until the scan is done.
void on_program_exit(int status, void* /*argument*/) {
  static constinit std::atomic<std::uint32_t> begun_in = 0;
  static constinit std::atomic<std::uint32_t> done_in = 0;
  static constinit bool has_findings = false;
  const auto pid = static_cast<std::uint32_t>(process.pid);
  if (done_in != pid) {
    on_exit(on_program_exit, nullptr);
    const os::SignalMask stoppable(os::all_signals & ~os::signal_bit(scan::stop_signal));
    if (begun_in.exchange(pid) != pid) {
      has_findings = end(status, next_exit.get(), false);
      done_in = pid;
      os::wake_all(done_in);
    }
    for (std::uint32_t seen = 0; (seen = done_in) != pid;) os::wait_while(done_in, seen);
  }
  // A second exit goes on where the first is, and still flushes the streams.
  if (status_after(has_findings, status) != status) next_exit(status_after(has_findings, status));
}

void on_quick_exit() {
  const int status = quick_exit_status;
  if (const int changed = status_after(end(status, next_quick_exit.get(), false), status); changed != status)
    next_immediate_exit(changed);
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

void note_quick_exit(int status) { quick_exit_status = status; }

void before_daemon() { end(0, nullptr, false); }

}  // namespace bt::runtime
