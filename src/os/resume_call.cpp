#include "os/resume_call.hpp"

#include <sys/resource.h>

#include <cstring>

#include "os/system_call.hpp"

namespace bt::os {
namespace {

/// The kernel keeps the deadline of these calls for restart_syscall, but forgets it at sigreturn.
bool has_kernel_deadline(long number, const cpu::SystemCallArguments& arguments) {
  return number == SYS_nanosleep || number == SYS_poll || number == SYS_restart_syscall ||
         (number == SYS_clock_nanosleep && (arguments[1] & TIMER_ABSTIME) == 0) ||
         (number == SYS_futex && arguments[3] != 0);
}

/// epoll_wait has no way to go on with the rest of its timeout, and starts afresh. Under a steady run of snapshots it
/// would never end, so it is ended here once a whole timeout has passed since it was first interrupted.
bool epoll_timeout_is_over(int timeout) {
  struct Wait {
    long sleeps_when_resumed;
    Nanoseconds first_interrupted;
  };
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Wait wait{};
  rusage usage{};
  call(SYS_getrusage, RUSAGE_THREAD, &usage);
  // The same call has put the thread to sleep once since, and being stopped once more.
  if (wait.first_interrupted == 0 || usage.ru_nvcsw > wait.sleeps_when_resumed + 2) wait.first_interrupted = now();
  wait.sleeps_when_resumed = usage.ru_nvcsw;
  if (timeout < 0 || now() - wait.first_interrupted < static_cast<Nanoseconds>(timeout) * millisecond) return false;
  wait = {};
  return true;
}

}  // namespace

void resume_interrupted_call(ucontext_t& context, const std::optional<SleepingCall>& before) {
  std::optional<cpu::CutCall> cut = cpu::CutCall::in(context);
  if (!cut) return;
  const bool seen_before =
      before && before->pc == cut->pc() && before->sp == cut->sp() && before->arguments == cut->arguments();
  const std::optional<long> number = seen_before ? before->number : cut->number();
  if (!number || *number == SYS_close) return;

  // One of the program's own signals has come meanwhile, and would have cut the call short anyway.
  SignalSet mask = 0;
  SignalSet pending = 0;
  std::memcpy(&mask, &context.uc_sigmask, sizeof mask);
  call(SYS_rt_sigpending, &pending, sizeof pending);
  for (int signal = 1; signal < 32; ++signal) {
    const bool caught = (pending & ~mask & signal_bit(signal)) != 0 && address_of(signal_action(signal).handler) > 1;
    if (caught) return;
  }

  if ((*number == SYS_epoll_wait || *number == SYS_epoll_pwait) &&
      epoll_timeout_is_over(static_cast<int>(cut->arguments()[3]))) {
    return cut->set_result(0);
  }
  constexpr unsigned disarmed_until_sigreturn = 1U << 31;  // SS_AUTODISARM
  const bool keeps_deadline = has_kernel_deadline(*number, cut->arguments()) && cut->can_leave_without_sigreturn() &&
                              (static_cast<unsigned>(context.uc_stack.ss_flags) & disarmed_until_sigreturn) == 0 &&
                              sandbox_allows(SYS_restart_syscall, cut->arguments());
  if (!keeps_deadline) {
    if (*number != SYS_restart_syscall) cut->repeat_as(*number);
    return;
  }
  cut->repeat_as(SYS_restart_syscall);
  call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  cut->leave_without_sigreturn();
}

}  // namespace bt::os
