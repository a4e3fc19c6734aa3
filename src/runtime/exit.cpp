#include "runtime/exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "options/parse.hpp"
#include "os/glibc/exports.hpp"
#include "os/glibc/streams.hpp"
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
[[gnu::noinline]] bool check_ending_process(int status, Exit* leaving_by, bool is_final) {
  ensure_started();
  if (process.is_borrowed()) return false;
  const scan::Thread caller = calling_thread(os::cpu::Registers::here(), reinterpret_cast<void*>(leaving_by));
  return check_at_end(caller, {.exit_code = static_cast<std::uint32_t>(status) & 0xff, .is_final = is_final});
}

template <class Function>
Function* in_libc(const char* name) {
  return glibc::find_definition(name, glibc::libc_image()).as<Function*>();
}

/// The process would be gone by now. So no signal, timer or other thread may change its fate while it is scanned.
[[noreturn]] void end_for_good(int status, Exit* leaving_by) {
  static constinit std::atomic<std::uint32_t> ending_process = 0;
  const auto pid = static_cast<std::uint32_t>(process.pid);
  const os::SignalMask stoppable(os::all_signals & ~os::signal_bit(scan::stop_signal));
  while (ending_process.exchange(pid) == pid) os::wait_while(ending_process, pid);
  next_immediate_exit(status_after(check_ending_process(status, leaving_by, true), status));
  __builtin_unreachable();
}

/// For the rest of the process's life.
void keep_reachable(os::Address block) {
  auto* const root = static_cast<os::Address*>(os::allocate(sizeof block));
  if (root == nullptr) return;
  *root = block;
  known_memory->registered.add(os::Range::of(root, sizeof block));
}

void flush_streams() {
  static constinit std::atomic<int> flushing_process = 0;
  os::Vector<os::Address> racy_blocks;
  for (const glibc::Stream& stream : glibc::open_streams()) {
    if (stream.has_given_buffer) keep_reachable(stream.buffer);
    if (__libc_single_threaded == 0) racy_blocks.append(std::array{stream.file, stream.buffer}.data(), 2);
  }
  if (flushing_process.exchange(process.pid) != process.pid) tracker->expect_race_on(std::move(racy_blocks));
  glibc::flush_streams_as_exit_does();
}

void on_program_exit(int status, void* /*argument*/);

void register_handler() { in_libc<decltype(on_exit)>("on_exit")(on_program_exit, nullptr); }

void on_program_exit(int status, void* /*argument*/) {
  if (is_tracking() && !process.is_borrowed()) {
    // Several threads may be in exit at once, and one that found no handler left would end the process under the scan.
    register_handler();
    // The streams come first, since another thread may hold a lock of theirs, or be draining their pipe.
    flush_streams();
    end_for_good(status, next_exit.get());
  }
  // This is a process that is not tracked, or a child of vfork.
  static constinit std::atomic<int> ended_process = 0;
  if (process.is_borrowed() || ended_process.exchange(process.pid) == process.pid) return;
  // Calling exit again runs the remaining handlers, with the new status.
  if (const int changed = status_after(check_ending_process(status, next_exit.get(), false), status); changed != status)
    next_exit(changed);
}

void on_quick_exit(void* /*argument*/) {
  ensure_started();
  if (!process.is_borrowed()) end_for_good(quick_exit_status, next_quick_exit.get());
}

}  // namespace

void watch_exit() {
  static constinit std::atomic<bool> watching = false;
  if (watching || watching.exchange(true)) return;
  // Each thread that enters exit uses up a handler, and a moment passes before it has registered another.
  for (int i = 0; i < 4; ++i) register_handler();
  in_libc<int(void (*)(void*), void*)>("__cxa_at_quick_exit")(on_quick_exit, nullptr);
}

int before_immediate_exit(int status) {
  // Without us the process would be gone by now, so no signal may change its fate any more.
  os::call(SYS_rt_sigprocmask, SIG_SETMASK, &os::all_signals, nullptr, sizeof os::all_signals);
  return status_after(check_ending_process(status, nullptr, true), status);
}

void note_quick_exit(int status) { quick_exit_status = status; }

void before_daemon() { check_ending_process(0, nullptr, false); }

}  // namespace bt::runtime
