#include "attach/traced_thread.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "attach/refusal.hpp"
#include "run/processes.hpp"

namespace bt::attach {
namespace {

// What a system call returns inside the kernel when a signal has woken it. Only a tracer sees these.
constexpr long restart_if_asked = -512;
constexpr long restart_always = -513;
constexpr long restart_unless_handled = -514;
constexpr long restart_with_deadline = -516;

}  // namespace

TracedThread::TracedThread(pid_t id, Clock::time_point deadline) : id_(id), deadline_(deadline) {
  if (::ptrace(PTRACE_SEIZE, id, nullptr, PTRACE_O_TRACESYSGOOD) != 0) {
    if (errno == EPERM && run::Status(id).is_alive()) throw explain_denial(Standing::of(id));
    return;
  }
  ::ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
  await_stop();
  // epoll_wait and a few others fail with EINTR at any stop, though no handler runs. A descriptor is closed by then.
  if (stop_ != Stop::none && registers_.call() && registers_.call() != SYS_close && registers_.result() == -EINTR) {
    registers_.set_result(restart_unless_handled);
    set_registers(registers_);
  }
}

TracedThread::~TracedThread() {
  if (stop_ != Stop::none) ::ptrace(PTRACE_DETACH, id_, nullptr, stop_ == Stop::signal ? signal_ : 0);
}

void TracedThread::await_stop() {
  stop_ = Stop::none;
  const auto wait = [&](siginfo_t& info, int flags) {
    return ::waitid(P_PID, static_cast<id_t>(id_), &info, flags | __WALL | WNOHANG) == 0;
  };
  siginfo_t info{};
  while (wait(info, WSTOPPED | WEXITED | WNOWAIT) && info.si_pid == 0) {
    // The thread is let go when we end.
    if (Clock::now() > deadline_ + std::chrono::seconds(1))
      throw Refusal("a thread would not stop: it is frozen, or waits for a disk. Try again when it runs");
    const os::SignalSet child = os::signal_bit(SIGCHLD);
    const timespec moment{.tv_nsec = 2'000'000};
    ::syscall(SYS_rt_sigtimedwait, &child, nullptr, &moment, sizeof child);
  }
  if (info.si_code != CLD_TRAPPED) {
    wait(info, WEXITED);  // Only then does its parent hear of it.
    return;
  }
  signal_ = info.si_status;
  const bool is_event = signal_ >> 8 == PTRACE_EVENT_STOP;
  stop_ = is_event ? Stop::interrupted : signal_ == (SIGTRAP | 0x80) ? Stop::system_call : Stop::signal;
  iovec buffer{&registers_.raw(), sizeof registers_.raw()};
  if (::ptrace(PTRACE_GETREGSET, id_, NT_PRSTATUS, &buffer) != 0) stop_ = Stop::none;
}

bool TracedThread::set_registers(os::cpu::TracedRegisters registers) {
  iovec buffer{&registers.raw(), sizeof registers.raw()};
  return ::ptrace(PTRACE_SETREGSET, id_, NT_PRSTATUS, &buffer) == 0;
}

bool TracedThread::was_asleep() const {
  const long result = registers_.result();
  return registers_.call() && (result == restart_if_asked || result == restart_always ||
                               result == restart_unless_handled || result == restart_with_deadline);
}

std::optional<os::Address> TracedThread::restartable_sequence_pointer() const {
  __ptrace_rseq_configuration area{};
  if (::ptrace(PTRACE_GET_RSEQ_CONFIGURATION, id_, sizeof area, &area) <= 0 || area.rseq_abi_pointer == 0)
    return std::nullopt;
  return area.rseq_abi_pointer + offsetof(rseq, rseq_cs);
}

os::errand::Frame TracedThread::frame() const {
  using Call = os::errand::Frame::Call;
  if (!was_asleep()) return {.registers = registers_.saved(std::nullopt)};
  const long result = registers_.result();
  return {.call = result == restart_always     ? Call::none
                  : result == restart_if_asked ? Call::restarted_if_asked
                                               : Call::always_fails,
          .registers = registers_.saved(result == restart_with_deadline ? SYS_restart_syscall : registers_.call())};
}

bool TracedThread::divert(os::Address pc, os::Address sp, os::Address until) {
  const os::cpu::TracedRegisters before = registers_;
  os::cpu::TracedRegisters diverted = before;
  diverted.divert(pc, sp);
  if (!set_registers(diverted)) return false;
  // There is a stop on the way into the call, and one on the way out.
  for (int stops_at_call = 0; stops_at_call < 2; stops_at_call += registers_.pc() == until ? 1 : 0) {
    ::ptrace(PTRACE_SYSCALL, id_, nullptr, nullptr);
    await_stop();
    if (stop_ == Stop::system_call) continue;
    // A signal that comes first is to meet the call that it would have met.
    if (stop_ != Stop::none && registers_.pc() == pc) set_registers(before);
    return false;
  }
  return true;
}

}  // namespace bt::attach
