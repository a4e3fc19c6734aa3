// Calls by which a program shuts itself in, and syscall(2), through which it can do what other wrappers watch for.
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdarg>

#include "capture/stack_memory.hpp"
#include "heap/contents.hpp"
#include "preload/interpose.hpp"
#include "runtime/exit.hpp"
#include "runtime/fatal_signals.hpp"
#include "runtime/guard_faults.hpp"
#include "runtime/journal.hpp"
#include "runtime/live.hpp"
#include "runtime/new_program.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"
#include "scan/stopped_threads.hpp"

namespace bt::preload {
namespace {

using os::cpu::SystemCallArguments;
using Filter = std::span<const sock_filter>;

constinit Next<long(long, ...)> next_syscall("syscall");
constinit Next<int(const char*)> next_chroot("chroot");
constinit Next<int(int)> next_unshare("unshare");
constinit Next<int(int, int)> next_setns("setns");

long pass_on(long number, const SystemCallArguments& a) {
  return os::cpu::call_keeping(a[0], next_syscall.get(), number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

SystemCallArguments take_arguments(va_list list) {
  SystemCallArguments arguments{};
  for (os::Address& argument : arguments) argument = va_arg(list, os::Address);
  return arguments;
}

/// Neither the journal nor /proc may have a path afterwards.
void before_paths_change() {
  ensure_started();
  if (process.is_borrowed()) return;
  hold_journal();
  if (!process.unchecked) os::hold_proc();
}

/// Empty if the kernel is going to refuse it, as libraries make it do to learn what it supports.
Filter filter_at(os::Address address) {
  capture::StackMemory memory;
  if (!memory.can_read({address, address + sizeof(sock_fprog)})) return {};
  const sock_fprog& program = *os::pointer_to<sock_fprog>(address);
  const Filter filter(program.filter, program.len);
  return filter.size() <= BPF_MAXINSNS && memory.can_read(os::Range::of(filter.data(), filter.size_bytes())) ? filter
                                                                                                             : Filter{};
}

/// A handler of ours must be able to let its signal kill.
bool allows_dying_by_signal(Filter filter) {
  constexpr std::array needed{SYS_rt_sigaction, SYS_rt_sigreturn, SYS_rt_tgsigqueueinfo, SYS_getpid, SYS_gettid};
  return std::ranges::all_of(needed, [&](long number) { return os::filter_allows(filter, number, {}); });
}

long install_filter(Filter filter, long number, const SystemCallArguments& arguments) {
  ensure_started();
  if (filter.empty() || process.is_borrowed()) return pass_on(number, arguments);
  if (!allows_dying_by_signal(filter)) {
    tracker->stop_guarding();
    stop_watching_fatal_signals();
  }
  if (!os::filter_allows(filter, SYS_rt_sigreturn, {})) ignore_requests();
  if (!os::filter_allows(filter, SYS_openat, {})) hold_journal();
  track::ProcessRecord record = process.record(snapshot::Event::may_go_unchecked);
  record.unchecked = record.unchecked.value_or(snapshot::Unchecked::sandboxed);
  append_to_journal(record);

  os::PendingFilter pending(filter);
  const long result = pass_on(number, arguments);
  if (result >= 0) pending.keep();
  return result;
}

long control_process(const SystemCallArguments& arguments) {
  if (static_cast<int>(arguments[0]) != PR_SET_SECCOMP) return pass_on(SYS_prctl, arguments);
  return install_filter(
      static_cast<int>(arguments[1]) == SECCOMP_MODE_STRICT ? os::strict_filter() : filter_at(arguments[2]), SYS_prctl,
      arguments);
}

long control_seccomp(const SystemCallArguments& arguments) {
  const auto operation = static_cast<unsigned>(arguments[0]);
  const bool is_strict = operation == SECCOMP_SET_MODE_STRICT && static_cast<unsigned>(arguments[1]) == 0;
  const Filter filter = is_strict                              ? os::strict_filter()
                        : operation == SECCOMP_SET_MODE_FILTER ? filter_at(arguments[2])
                                                               : Filter{};
  return install_filter(filter, SYS_seccomp, arguments);
}

/// Leaves the stop signal open, as glibc's own wrappers do, and SIGSEGV for guard pages.
long change_signal_mask(const SystemCallArguments& arguments) {
  const long result = pass_on(SYS_rt_sigprocmask, arguments);
  const os::SignalSet open = os::signal_bit(scan::stop_signal) | (has_guard_pages() ? os::signal_bit(SIGSEGV) : 0);
  if (result == 0 && arguments[1] != 0 && mode.load() != Mode::passing)
    os::call(SYS_rt_sigprocmask, SIG_UNBLOCK, &open, nullptr, sizeof open);
  return result;
}

/// Such a child runs no fork handlers.
long fork_directly(long number, const SystemCallArguments& arguments) {
  const long child = pass_on(number, arguments);
  if (child == 0) notice_fork();
  return child;
}

/// `first` is where the path stands among the arguments. The argument list and the environment follow it.
long execute_directly(long number, SystemCallArguments arguments, std::size_t first) {
  const Target target{.path = os::pointer_to<char>(arguments[first]),
                      .directory = first == 0 ? AT_FDCWD : static_cast<int>(arguments[0])};
  const NewProgram program(target, os::pointer_to<char*>(arguments[first + 1]),
                           os::pointer_to<char*>(arguments[first + 2]));
  return program.execute([&](char* const* environment) {
    arguments[first + 2] = os::address_of(environment);
    return pass_on(number, arguments);
  });
}

}  // namespace

extern "C" {

BT_EXPORT long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  SystemCallArguments arguments = take_arguments(list);
  va_end(list);
  switch (number) {
    case SYS_prctl:
      return control_process(arguments);
    case SYS_seccomp:
      return control_seccomp(arguments);
    case SYS_rt_sigprocmask:
      return change_signal_mask(arguments);
    case SYS_mprotect:
    case SYS_pkey_mprotect:
      heap::program_protects_pages = true;
      break;
    case SYS_execve:
      return execute_directly(number, arguments, 0);
    case SYS_execveat:
      return execute_directly(number, arguments, 1);
    case os::cpu::sys_fork:
      return fork_directly(number, arguments);
    case SYS_clone:
      if ((arguments[0] & CLONE_VM) == 0 && arguments[1] == 0) return fork_directly(number, arguments);
      break;
    case SYS_exit_group:
      arguments[0] = static_cast<os::Address>(before_immediate_exit(static_cast<int>(arguments[0])));
      break;
    case SYS_chroot:
    case SYS_pivot_root:
    case SYS_landlock_restrict_self:
      before_paths_change();
      break;
    default:
      break;
  }
  return pass_on(number, arguments);
}

BT_EXPORT int prctl(int option, ...) noexcept {
  va_list list;
  va_start(list, option);
  const SystemCallArguments rest = take_arguments(list);
  va_end(list);
  return static_cast<int>(control_process({static_cast<os::Address>(option), rest[0], rest[1], rest[2], rest[3]}));
}

BT_EXPORT int chroot(const char* path) noexcept {
  before_paths_change();
  return next_chroot(path);
}

BT_EXPORT int unshare(int flags) noexcept {
  if ((flags & CLONE_NEWNS) != 0) before_paths_change();
  return next_unshare(flags);
}

BT_EXPORT int setns(int descriptor, int kinds) noexcept {
  if (kinds == 0 || (kinds & CLONE_NEWNS) != 0) before_paths_change();
  return next_setns(descriptor, kinds);
}

}  // extern "C"

}  // namespace bt::preload
