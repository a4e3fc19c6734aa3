#include "attach/traced_thread.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <filesystem>
#include <utility>

#include "attach/refusal.hpp"
#include "run/processes.hpp"

namespace bt::attach {
namespace {

using os::cpu::Restart;

/// Nothing if it has several.
std::optional<os::Address> only_epoll_descriptor(pid_t thread) {
  namespace fs = std::filesystem;
  std::optional<os::Address> found;
  std::error_code error;
  for (fs::directory_iterator entry("/proc/" + std::to_string(thread) + "/fd", error), end; entry != end;
       entry.increment(error)) {
    if (fs::read_symlink(*entry, error) != "anon_inode:[eventpoll]") continue;
    if (std::exchange(found, std::stoul(entry->path().filename()))) return std::nullopt;
  }
  return found;
}

}  // namespace

TracedThread::TracedThread(pid_t id, Clock::time_point deadline) : id_(id), deadline_(deadline) {
  // First, since any signal stops a thread that is seized.
  const std::optional<os::Sighting> before = run::look_for_first_argument(id);
  if (::ptrace(PTRACE_SEIZE, id, nullptr, PTRACE_O_TRACESYSGOOD) != 0) {
    if (errno == EPERM && run::Status(id).is_alive()) throw explain_denial(Standing::of(id));
    return;
  }
  ::ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
  await_stop();
  // epoll_wait and a few others fail with EINTR at any stop, though no handler runs. A descriptor is closed by then.
  if (stop_ != Stop::none && registers_.call() && registers_.call() != SYS_close && registers_.result() == -EINTR)
    repeat_cut_call(before);
  was_asleep_ = registers_.restart() != Restart::none;
  reveal_deadline();
}

void TracedThread::repeat_cut_call(const std::optional<os::Sighting>& before) {
  // The stop is one more sleep.
  const bool is_same_call =
      before &&
      before->fingerprint == os::Sighting::fingerprint_of(registers_.pc(), registers_.sp(), registers_.arguments()) &&
      before->sleeps == static_cast<std::uint16_t>(run::Status(id_).number("voluntary_ctxt_switches") - 1);
  std::optional<os::Address> first = is_same_call ? std::optional(before->first_argument) : std::nullopt;
  if (os::cpu::result_replaces_first_argument && !first &&
      (registers_.call() == SYS_epoll_pwait || registers_.call() == SYS_epoll_pwait2))
    first = only_epoll_descriptor(id_);
  when_cut_ = registers_;
  registers_.repeat_cut_call(first);
  registers_.write(id_);
}

void TracedThread::reveal_deadline() {
  for (int round = 0; round < 2 && stop_ == Stop::interrupted && registers_.may_hide_deadline(); ++round) {
    ::ptrace(PTRACE_SYSCALL, id_, nullptr, nullptr);
    await_stop();
    if (stop_ != Stop::system_call) return;
    ::ptrace(PTRACE_INTERRUPT, id_, nullptr, nullptr);
    ::ptrace(PTRACE_CONT, id_, nullptr, nullptr);
    await_stop();
  }
}

bool TracedThread::has_signal_coming() const {
  const run::Status status(id_);
  const os::SignalSet taken = stop_ == Stop::signal ? os::signal_bit(signal_) : 0;
  const os::SignalSet pending =
      (status.number("SigPnd", 16) | status.number("ShdPnd", 16)) & ~status.number("SigBlk", 16);
  return ((taken | pending) & status.number("SigCgt", 16)) != 0;
}

TracedThread::~TracedThread() {
  // A handler is to find the call failed. The kernel sees to that where it can repeat the call itself.
  if (os::cpu::result_replaces_first_argument && when_cut_ && stop_ != Stop::none && has_signal_coming())
    when_cut_->write(id_);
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
  if (!registers_.read(id_)) stop_ = Stop::none;
}

std::optional<os::Address> TracedThread::restartable_sequence_pointer() const {
  __ptrace_rseq_configuration area{};
  if (::ptrace(PTRACE_GET_RSEQ_CONFIGURATION, id_, sizeof area, &area) <= 0 || area.rseq_abi_pointer == 0)
    return std::nullopt;
  return area.rseq_abi_pointer + offsetof(rseq, rseq_cs);
}

std::optional<os::errand::Frame> TracedThread::frame() const {
  using Call = os::errand::Frame::Call;
  const std::optional<os::cpu::SavedRegisters> saved = registers_.saved(id_);
  if (!saved) return std::nullopt;
  const Restart restart = registers_.restart();
  return os::errand::Frame{.call = restart == Restart::none || restart == Restart::always ? Call::none
                                   : restart == Restart::if_asked                         ? Call::restarted_if_asked
                                                                                          : Call::always_fails,
                           .registers = *saved};
}

bool TracedThread::divert(os::Address pc, os::Address sp, os::Address until) {
  const os::cpu::TracedRegisters before = registers_;
  os::cpu::TracedRegisters diverted = before;
  diverted.divert(pc, sp);
  if (!diverted.write(id_)) return false;
  const std::optional<os::cpu::TracedRegisters> when_cut = std::exchange(when_cut_, std::nullopt);
  // There is a stop on the way into the call, and one on the way out.
  for (int stops_at_call = 0; stops_at_call < 2; stops_at_call += registers_.pc() == until ? 1 : 0) {
    ::ptrace(PTRACE_SYSCALL, id_, nullptr, nullptr);
    await_stop();
    if (stop_ == Stop::system_call) continue;
    // A signal that comes first is to meet the call that it would have met.
    if (stop_ != Stop::none && registers_.pc() == pc && before.write(id_)) when_cut_ = when_cut;
    return false;
  }
  return true;
}

}  // namespace bt::attach
