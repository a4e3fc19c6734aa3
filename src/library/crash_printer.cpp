#include "library/crash_printer.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <backtrack/raw.hpp>
#include <cstdlib>
#include <utility>

#include "library/names.hpp"
#include "library/output.hpp"
#include "os/file.hpp"
#include "os/pages.hpp"
#include "os/signals.hpp"
#include "os/system_call.hpp"

namespace bt::library {
namespace {

constexpr std::string_view frame_padding = "    ";

[[gnu::tls_model("initial-exec")]] constinit thread_local bool aborting_quietly = false;

/// It shares nothing with the process's own resolver, which another thread may have been in the middle of.
bool print_resolved(backtrack::Frames frames) noexcept {
  try {
    capture::ModuleList modules;
    const backtrack::Resolved resolved = Names().resolve(place(frames, modules));
    const backtrack::Style style = requested_style().value_or(backtrack::Style::brief);
    const bool printed = os::write_all(STDERR_FILENO, backtrack::to_string(resolved.locations, frame_padding, style));
    // Where symbols are missing here, the raw frames follow, for whoever has the debug file.
    return printed && (!resolved.error || resolved.error->kind == backtrack::ResolveError::Kind::unknown_address);
  } catch (const std::exception&) {
    return false;
  }
}

[[noreturn]] void become_printer(backtrack::Frames frames) {
  const rlimit no_core{};
  os::call(SYS_prlimit64, 0, RLIMIT_CORE, &no_core, nullptr);
  // The crash may have been for lack of descriptors, and the signal stack is too small for reading DWARF.
  os::call(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
  constexpr std::size_t stack_size = 8 << 20;
  bool printed = false;
  if (void* const stack = os::map_pages(stack_size)) {
    os::cpu::call_on_stack(os::address_of(stack) + stack_size, [&] { printed = print_resolved(frames); });
  }
  _exit(printed ? 0 : 1);  // Not the bare system call, which the leak checker would take for a kill.
}

/// clock_getcpuclockid, which is not promised to be safe in a signal handler.
clockid_t cpu_clock_of(long process) { return static_cast<clockid_t>(~process * 8 + 2); }

/// The printer has one thread, so if it waits for a lock, it waits for ever. That shows in its using no CPU time.
bool printer_succeeds(long printer) {
  constexpr os::Nanoseconds longest_idle = 2 * os::second;
  constexpr os::Nanoseconds most_work = 30 * os::second;
  constexpr timespec pause{.tv_nsec = 2 * os::millisecond};
  os::Nanoseconds work = 0;
  for (os::Nanoseconds busy_at = os::now(); os::now() - busy_at < longest_idle && work < most_work;) {
    int status = 0;
    const long ended = os::call(SYS_wait4, printer, &status, WNOHANG | __WALL, nullptr);
    if (ended != 0) return ended == printer && status == 0;
    os::call(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &pause, nullptr);
    if (const os::Nanoseconds used = os::now(cpu_clock_of(printer)); std::exchange(work, used) != used) {
      busy_at = os::now();
    }
  }
  os::call(SYS_kill, printer, SIGKILL);
  os::call(SYS_wait4, printer, nullptr, __WALL, nullptr);
  return false;
}

}  // namespace

void print_crash(std::string_view heading, backtrack::Frames frames, bool truncated) {
  const os::SignalMask blocked;
  os::write_all(STDERR_FILENO, heading);
  // Unlike fork, this takes no lock, runs no handler, and sends the program no SIGCHLD.
  const long printer = os::call(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr);
  if (printer == 0) become_printer(frames);
  if (printer < 0 || !printer_succeeds(printer)) {
    backtrack::write_raw(STDERR_FILENO, frames, frame_padding);
    os::write_all(STDERR_FILENO, "`backtrack symbolize` turns these frames into names.\n");
  }
  if (truncated) os::write_all(STDERR_FILENO, os::Text{frame_padding, "... cut here\n"});
}

void abort_quietly() {
  aborting_quietly = true;
  std::abort();
}

bool take_quiet_abort() { return std::exchange(aborting_quietly, false); }

}  // namespace bt::library
