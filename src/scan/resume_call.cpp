#include "scan/resume_call.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "capture/cursor.hpp"
#include "os/glibc/frames.hpp"
#include "os/glibc/loader.hpp"
#include "os/glibc/threads.hpp"
#include "os/probe.hpp"
#include "os/system_call.hpp"

namespace bt::scan {
namespace {

using namespace os;

/// The result has overwritten the number, but the code before the call tells it, or else a frame of glibc's does.
std::optional<long> number_of(const cpu::CutCall& cut, const ucontext_t& context) {
  if (const std::optional<long> number = cut.number()) return number;
  capture::Cursor cursor(cpu::Registers::interrupted(context), capture::StackMemory());
  for (int i = 0; i < glibc::frames_of_cancellable_call && cursor.step() == capture::Step::moved; ++i) {
    if (const auto number = glibc::cancellable_call_number(cursor.registers().pc(), cursor.registers().sp()))
      return number;
  }
  return std::nullopt;
}

/// The kernel keeps the deadline of these calls for restart_syscall, but forgets it at sigreturn.
bool has_kernel_deadline(long number, const cpu::SystemCallArguments& arguments) {
  return number == SYS_nanosleep || number == cpu::sys_poll || number == SYS_restart_syscall ||
         (number == SYS_clock_nanosleep && (arguments[1] & TIMER_ABSTIME) == 0) ||
         (number == SYS_futex && arguments[3] != 0);
}

bool can_keep_kernel_deadline(const ucontext_t& context) {
  constexpr unsigned disarmed_until_sigreturn = 1U << 31;  // SS_AUTODISARM
  return cpu::can_leave_without_sigreturn(context) &&
         (static_cast<unsigned>(context.uc_stack.ss_flags) & disarmed_until_sigreturn) == 0 &&
         sandbox_allows(SYS_restart_syscall, {}) && sandbox_allows(SYS_rt_sigprocmask, {SIG_SETMASK});
}

bool is_pause(long number, const cpu::SystemCallArguments& arguments) {
  return number == cpu::sys_pause || (number == SYS_ppoll && (arguments[1] | arguments[2] | arguments[3]) == 0);
}

bool is_in_libc(Address code) {
  const std::optional<capture::Image> image = capture::Image::containing(code);
  return image && image->link == glibc::libc_image();
}

/// A call is known by the code around it, and generated code may be there only to be executed.
bool has_readable_code(const ucontext_t& context) {
  const Address instruction = cpu::Registers::interrupted(context).pc() - 1;
  return capture::Image::containing(instruction) || is_readable(instruction);
}

/// From the frame of the interposer through which the program has called the C library.
std::optional<Address> kept_first_argument(const ucontext_t& context) {
  capture::Cursor cursor(cpu::Registers::interrupted(context), capture::StackMemory());
  for (int i = 0; i <= glibc::frames_of_cancellable_call; ++i) {
    if (!is_in_libc(cursor.registers().pc()) || cursor.step() != capture::Step::moved) break;
    if (const std::optional<Address> first = cpu::kept_argument(cursor.registers())) return first;
  }
  return std::nullopt;
}

/// The call that this thread last had repeated.
[[gnu::tls_model("initial-exec")]] constinit thread_local Sighting repeated{};

/// Makes good what the result has overwritten, and returns the call's number. Nothing if it cannot be resumed.
std::optional<long> identify(cpu::CutCall& cut, const ucontext_t& context, const std::optional<Sighting>& before) {
  const std::uint32_t fingerprint = Sighting::fingerprint_of(cut.pc(), cut.sp(), cut.arguments());
  const bool seen_before = before && before->fingerprint == fingerprint;
  const std::optional<long> number = seen_before ? before->number : number_of(cut, context);
  if (!number || cut.has_first_argument() || is_pause(*number, cut.arguments())) return number;

  std::optional<Address> first = kept_first_argument(context);
  if (!first && cut.is_repetition() && repeated.fingerprint == fingerprint) first = repeated.first_argument;
  if (!first && seen_before) first = before->first_argument;
  if (first) cut.restore_first_argument(*first);
  return first || (has_kernel_deadline(*number, cut.arguments()) && can_keep_kernel_deadline(context)) ? number
                                                                                                       : std::nullopt;
}

/// Of a call that has no way to go on with the rest of its time, and so starts afresh when it is repeated.
struct Timeout {
  Nanoseconds length;
  long result;  ///< When it is over.
};

std::optional<Timeout> timeout_at(Address address, long result) {
  if (address == 0) return std::nullopt;
  const timespec& time = *pointer_to<const timespec>(address);
  constexpr time_t never = time_t{1} << 32;
  if (time.tv_sec >= never) return std::nullopt;
  return Timeout{static_cast<Nanoseconds>(time.tv_sec) * second + static_cast<Nanoseconds>(time.tv_nsec), result};
}

std::optional<Timeout> timeout_of_socket(Address descriptor, int option, long result) {
  timeval time{};
  socklen_t size = sizeof time;
  call(SYS_getsockopt, descriptor, SOL_SOCKET, option, &time, &size);
  const timespec exact{time.tv_sec, time.tv_usec * 1000};
  return time.tv_sec == 0 && time.tv_usec == 0 ? std::nullopt : timeout_at(address_of(&exact), result);
}

std::optional<Timeout> restarting_timeout(long number, const cpu::SystemCallArguments& arguments) {
  switch (number) {
    case cpu::sys_epoll_wait:
    case SYS_epoll_pwait: {
      const auto milliseconds = static_cast<int>(arguments[3]);
      if (milliseconds < 0) return std::nullopt;
      return Timeout{static_cast<Nanoseconds>(milliseconds) * millisecond, 0};
    }
    case SYS_epoll_pwait2:
      return timeout_at(arguments[3], 0);
    case SYS_rt_sigtimedwait:
      return timeout_at(arguments[2], -EAGAIN);
    case SYS_semtimedop:
      return timeout_at(arguments[3], -EAGAIN);
    case SYS_io_getevents:
      return timeout_at(arguments[4], 0);
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
      return timeout_of_socket(arguments[0], SO_RCVTIMEO, -EAGAIN);
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
      return timeout_of_socket(arguments[0], SO_SNDTIMEO, -EAGAIN);
    case SYS_connect:
      return timeout_of_socket(arguments[0], SO_SNDTIMEO, -EINPROGRESS);
    default:
      return std::nullopt;
  }
}

/// Under a steady run of snapshots such a call would never end, so it is ended once a whole timeout has passed since
/// it was first interrupted.
bool is_over(const Timeout& timeout, const cpu::CutCall& cut) {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Nanoseconds first_interrupted = 0;
  if (!cut.is_repetition()) first_interrupted = now();
  return now() - first_interrupted >= timeout.length;
}

SignalSet mask_at(const void* set) {
  SignalSet mask = 0;
  std::memcpy(&mask, set, sizeof mask);
  return mask;
}

/// Our handler has SA_RESTART, and one of the program's that is about to run may not. It would have ended the call.
/// The kernel gives a process's signal to its main thread if it can.
void fail_restart_for_programs_signal(ucontext_t& context) {
  constexpr auto waits =
      std::to_array<long>({SYS_accept, SYS_accept4, SYS_flock, SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg,
                           SYS_sendmsg, SYS_sendto, SYS_wait4, SYS_waitid, SYS_write, SYS_writev});
  std::optional<cpu::RestartedCall> restarted = cpu::RestartedCall::in(context);
  if (restarted && std::ranges::count(waits, restarted->number()) > 0 && thread_id() == process_id() &&
      program_has_signal_coming(mask_at(&context.uc_sigmask), SA_RESTART))
    restarted->fail_instead(EINTR);
}

}  // namespace

bool program_has_signal_coming(SignalSet mask, unsigned long unless) {
  SignalSet pending = 0;
  call(SYS_rt_sigpending, &pending, sizeof pending);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (signal == glibc::reserved_signal || (pending & ~mask & signal_bit(signal)) == 0) continue;
    if (const SignalAction action = signal_action(signal);
        address_of(action.handler) > 1 && ((action.flags & unless) == 0 || signal == glibc::cancellation_signal))
      return true;
  }
  return false;
}

bool was_waiting(ucontext_t& context) {
  if (!has_readable_code(context)) return false;
  const std::optional<cpu::RestartedCall> restarted = cpu::RestartedCall::in(context);
  return cpu::CutCall::in(context) || (restarted && restarted->number() == SYS_futex);
}

bool cuts_unknown_call(ucontext_t& context, const std::optional<Sighting>& before) {
  std::optional<cpu::CutCall> cut = has_readable_code(context) ? cpu::CutCall::in(context) : std::nullopt;
  return cut && !identify(*cut, context, before);
}

void resume_interrupted_call(ucontext_t& context, const std::optional<Sighting>& before) {
  if (!has_readable_code(context)) return;
  if (const ucontext_t* restart = cpu::unfinished_restart(context); restart && can_keep_kernel_deadline(*restart)) {
    cpu::leave_without_sigreturn(*restart);
  }

  std::optional<cpu::CutCall> cut = cpu::CutCall::in(context);
  if (!cut) return fail_restart_for_programs_signal(context);
  const std::optional<long> number = identify(*cut, context, before);
  if (!number || *number == SYS_close) return;

  const bool pauses = is_pause(*number, cut->arguments());
  if ((pauses || *number == SYS_rt_sigsuspend) && cut->can_suspend_again(is_in_libc(cut->pc())) &&
      sandbox_allows(SYS_rt_sigsuspend, {}) && sandbox_allows(SYS_rt_sigprocmask, {SIG_SETMASK})) {
    return cut->suspend_again(mask_at(pauses ? &context.uc_sigmask : pointer_to(cut->arguments()[0])));
  }
  // That would have cut the call short anyway.
  if (program_has_signal_coming(mask_at(&context.uc_sigmask))) return;

  if (has_kernel_deadline(*number, cut->arguments()) && can_keep_kernel_deadline(context)) {
    cut->repeat_as(SYS_restart_syscall);
    cpu::leave_without_sigreturn(context);
  }
  if (const std::optional<Timeout> timeout = restarting_timeout(*number, cut->arguments());
      timeout && is_over(*timeout, *cut)) {
    cut->set_result(timeout->result);
  } else if (*number != SYS_restart_syscall) {
    repeated = Sighting::of({*number, cut->arguments(), cut->sp(), cut->pc()}, 0);
    cut->repeat_as(*number);
  }
}

}  // namespace bt::scan
