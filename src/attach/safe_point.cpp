#include "attach/safe_point.hpp"

#include <linux/futex.h>
#include <sys/socket.h>

#include <algorithm>

#include "attach/refusal.hpp"
#include "os/glibc/from_outside.hpp"
#include "os/proc.hpp"
#include "run/processes.hpp"

namespace bt::attach {
namespace {

namespace cpu = os::cpu;

/// Whether the call waits for something from outside. malloc and the loader make none of these, and a stop loses
/// nothing in them, as it would in a write that is half done.
bool is_plain_wait(long number, const cpu::SystemCallArguments& arguments) {
  constexpr auto waits = std::to_array<long>(
      {SYS_accept, SYS_accept4,    SYS_clock_nanosleep, SYS_epoll_pwait,   SYS_epoll_pwait2,    cpu::sys_epoll_wait,
       SYS_flock,  SYS_futex,      SYS_io_getevents,    SYS_io_pgetevents, SYS_io_uring_enter,  SYS_mq_timedreceive,
       SYS_msgrcv, SYS_nanosleep,  cpu::sys_pause,      cpu::sys_poll,     SYS_ppoll,           SYS_pselect6,
       SYS_read,   SYS_readv,      SYS_restart_syscall, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, cpu::sys_select,
       SYS_semop,  SYS_semtimedop, SYS_wait4,           SYS_waitid});
  if (number == SYS_recvmmsg) return (arguments[3] & MSG_WAITFORONE) != 0 || static_cast<unsigned>(arguments[2]) == 1;
  if (number == SYS_recvfrom) return (arguments[3] & MSG_WAITALL) == 0;
  if (number == SYS_recvmsg) return (arguments[2] & MSG_WAITALL) == 0;
  return std::ranges::count(waits, number) > 0;
}

/// The C library's locks use FUTEX_WAIT, from a function of their own. A program's use it through syscall(2).
bool may_wait_for_lock(const cpu::TracedRegisters& registers, std::size_t libc_frames) {
  return registers.call() == SYS_futex && libc_frames > 1 &&
         (static_cast<int>(registers.arguments()[1]) & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
}

/// Takes the frames of that role off the front, and returns their number.
std::size_t take(std::span<const Role>& frames, Role role) {
  const auto other = std::ranges::find_if(frames, [&](Role one) { return one != role; });
  const auto count = static_cast<std::size_t>(other - frames.begin());
  frames = frames.subspan(count);
  return count;
}

/// A signal handler and any other callback have more frames of the C library's under them than this lets through.
bool is_safe(std::span<const Role> frames, const TracedThread& thread) {
  const cpu::TracedRegisters& registers = thread.registers();
  // After a snapshot, the runtime goes on waiting for a pause or a sigsuspend.
  if (thread.was_asleep() && registers.call() == SYS_rt_sigsuspend) take(frames, Role::runtime);
  if (const std::size_t innermost = take(frames, Role::libc); innermost > 0) {
    if (!thread.was_asleep() || !is_plain_wait(registers.call().value_or(-1), registers.arguments()) ||
        may_wait_for_lock(registers, innermost))
      return false;
    take(frames, Role::runtime);  // Our own syscall(2), or what keeps a first argument.
  }
  const std::size_t own = take(frames, Role::program);
  const std::size_t start_up = take(frames, Role::libc);
  const std::size_t entry = take(frames, Role::program);
  return own > 0 && start_up > 0 && start_up <= os::glibc::start_up_frame_count && entry <= 1 && frames.empty();
}

}  // namespace

/// Those that are worth stopping, and that a stop cannot harm. Sleepers come first, since they hold fewer locks, and
/// first of all those whose deadline the kernel keeps.
std::vector<SafePoints::Candidate> SafePoints::list_candidates(pid_t process) {
  std::vector<Candidate> sleeping;
  std::vector<Candidate> running;
  for (const pid_t thread : run::threads_of(process)) {
    Candidate candidate{thread, run::read_proc_file(thread, "syscall")};
    const std::optional<os::SleepingCall> call = os::parse_sleeping_call(candidate.second);
    const long number = call ? call->number : -1;
    if (!call) {
      if (candidate.second.starts_with("running")) running.push_back(std::move(candidate));
    } else if (!is_plain_wait(number, call->arguments)) {
      call_left_alone_ = number;
    } else if (!unfit_sleepers_.contains(candidate)) {
      const bool keeps_deadline = number == SYS_futex || number == SYS_clock_nanosleep || number == SYS_restart_syscall;
      sleeping.insert(keeps_deadline ? sleeping.begin() : sleeping.end(), std::move(candidate));
    }
  }
  sleeping.insert(sleeping.end(), running.begin(), running.end());
  return sleeping;
}

SafePoints::SafePoints(const RemoteMemory& memory, Images& images) : memory_(memory), images_(images) {
  static constexpr Dwfl_Thread_Callbacks callbacks{
      .next_thread = [](Dwfl* /*session*/, void* /*self*/, void** /*thread*/) -> pid_t { return 0; },
      .get_thread =
          [](Dwfl* /*session*/, pid_t /*id*/, void* self, void** thread) {
            *thread = self;
            return true;
          },
      .memory_read =
          [](Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* self) {
            const std::optional<Address> value = static_cast<SafePoints*>(self)->memory_.read<Address>(address);
            *word = cpu::without_signature(value.value_or(0));  // libdw before 0.193 does not know of them.
            return value.has_value();
          },
      .set_initial_registers =
          [](Dwfl_Thread* thread, void* self) {
            const cpu::TracedRegisters& registers = static_cast<SafePoints*>(self)->unwinding_->registers();
            const auto values = registers.for_unwinding();
            dwfl_thread_state_register_pc(thread, registers.pc());
            return dwfl_thread_state_registers(thread, 0, values.size(), values.data());
          }};
  Dwarf_Addr bias = 0;
  if (!dwfl_attach_state(images.session(), dwfl_module_getelf(images.libc().module, &bias), 1, &callbacks, this))
    throw std::runtime_error(std::string("cannot unwind its threads: ") + dwfl_errmsg(-1));
}

/// Empty unless it gets to the stack's end.
std::vector<Role> SafePoints::unwind(const TracedThread& thread) {
  constexpr std::size_t deepest = 4096;
  const auto add = [](Dwfl_Frame* frame, void* erased) -> int {
    auto& self = *static_cast<SafePoints*>(erased);
    Dwarf_Addr pc = 0;
    if (!dwfl_frame_pc(frame, &pc, nullptr) || self.frames_.size() == deepest) return DWARF_CB_ABORT;
    const std::optional<Role> role = self.images_.role_at(pc);
    if (!role) self.unknown_code_ = pc;
    if (!role || role == Role::allocator || role == Role::loader) return DWARF_CB_ABORT;
    self.frames_.push_back(*role);
    return DWARF_CB_OK;
  };
  unwinding_ = &thread;
  frames_.clear();
  return dwfl_getthread_frames(images_.session(), thread.id(), add, this) == 0 ? frames_ : std::vector<Role>();
}

bool SafePoints::is_loader_busy() const {
  const auto locks = memory_.read<os::glibc::LoaderLocks>(images_.loader_locks());
  return locks && os::glibc::is_any_held(*locks);
}

bool SafePoints::is_at_safe_point(const TracedThread& thread) {
  const std::optional<Address> sequence = thread.restartable_sequence_pointer();
  const bool is_in_sequence = sequence && !thread.registers().call() && memory_.read<Address>(*sequence) != 0U;
  return !is_in_sequence && is_safe(unwind(thread), thread) && thread.frame();
}

std::unique_ptr<TracedThread> SafePoints::find(pid_t process, Clock::time_point deadline) {
  for (const Candidate& candidate : list_candidates(process)) {
    if (is_loader_busy()) break;
    was_loader_ever_idle_ = true;
    auto thread = std::make_unique<TracedThread>(candidate.first, deadline);
    if (!*thread) continue;
    if (is_at_safe_point(*thread)) return thread;

    const bool was_asleep = thread->was_asleep();
    // Reading an image takes too long for a thread to wait.
    thread.reset();
    const bool is_unfit = unknown_code_ ? !images_.look_into(*std::exchange(unknown_code_, std::nullopt)) : was_asleep;
    if (is_unfit && !candidate.second.starts_with("running")) unfit_sleepers_.insert(candidate);
  }
  return nullptr;
}

std::string SafePoints::hindrance() const {
  if (!was_loader_ever_idle_ && is_loader_busy()) return "one of its threads stayed inside the dynamic loader";
  if (!was_loader_ever_idle_ && call_left_alone_)
    return "it slept in system call " + std::to_string(*call_left_alone_) + ", which a stop could cut short";
  return "its threads stayed inside malloc, a signal handler or another call of the C library, or on stacks that "
         "cannot be unwound, such as a coroutine's";
}

}  // namespace bt::attach
