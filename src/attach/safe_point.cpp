#include "attach/safe_point.hpp"

#include <linux/futex.h>
#include <sys/socket.h>

#include <algorithm>
#include <sstream>

#include "attach/refusal.hpp"
#include "os/glibc/from_outside.hpp"
#include "run/processes.hpp"

namespace bt::attach {
namespace {

namespace cpu = os::cpu;

/// Whether the call waits for something from outside. malloc and the loader make none of these, and a stop loses
/// nothing in them, as it would in a write that is half done.
bool is_plain_wait(long number, const cpu::SystemCallArguments& arguments) {
  constexpr auto waits = std::to_array<long>(
      {SYS_accept,          SYS_accept4,         SYS_clock_nanosleep, SYS_epoll_pwait,     SYS_epoll_pwait2,
       cpu::sys_epoll_wait, SYS_futex,           SYS_mq_timedreceive, SYS_msgrcv,          SYS_nanosleep,
       cpu::sys_pause,      cpu::sys_poll,       SYS_ppoll,           SYS_pselect6,        SYS_read,
       SYS_readv,           SYS_restart_syscall, SYS_rt_sigsuspend,   SYS_rt_sigtimedwait, cpu::sys_select,
       SYS_semop,           SYS_semtimedop,      SYS_wait4,           SYS_waitid});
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
    take(frames, Role::runtime);  // Our own syscall(2).
  }
  const std::size_t own = take(frames, Role::program);
  const std::size_t start_up = take(frames, Role::libc);
  const std::size_t entry = take(frames, Role::program);
  return own > 0 && start_up > 0 && start_up <= os::glibc::start_up_frame_count && entry <= 1 && frames.empty();
}

}  // namespace

std::vector<pid_t> candidate_threads(pid_t process) {
  std::vector<pid_t> sleeping;
  std::vector<pid_t> running;
  for (const pid_t thread : run::threads_of(process)) {
    const std::string activity = run::read_proc_file(thread, "syscall");
    long number = -1;
    cpu::SystemCallArguments arguments{};
    std::istringstream fields(activity);
    fields >> number >> std::hex;
    for (Address& argument : arguments) fields >> argument;
    if (fields && is_plain_wait(number, arguments)) sleeping.push_back(thread);
    if (activity.starts_with("running")) running.push_back(thread);
  }
  sleeping.insert(sleeping.end(), running.begin(), running.end());
  return sleeping;
}

SafePoints::SafePoints(const RemoteMemory& memory, Images& images)
    : memory_(memory), images_(images), loader_state_(images.loader().find(os::glibc::loader_state)) {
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
            *word = value.value_or(0);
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
  std::vector<char> state(loader_state_ ? loader_state_->size : 0);
  return loader_state_ && (!memory_.read(loader_state_->address, std::as_writable_bytes(std::span(state))) ||
                           os::glibc::holds_loader_lock(state));
}

bool SafePoints::has(const TracedThread& thread) {
  const std::optional<Address> sequence = thread.restartable_sequence_pointer();
  const bool is_in_sequence = sequence && !thread.registers().call() && memory_.read<Address>(*sequence) != 0U;
  const bool is_thread_safe = !is_in_sequence && is_safe(unwind(thread), thread);
  // A constructor that another thread runs in there may need a lock of this one's.
  const bool is_busy = is_loader_busy();
  (is_busy ? was_loader_ever_busy_ : was_loader_ever_idle_) = true;
  return is_thread_safe && !is_busy;
}

void SafePoints::catch_up() {
  if (unknown_code_) images_.look_into(*std::exchange(unknown_code_, std::nullopt));
}

std::string_view SafePoints::hindrance() const {
  if (was_loader_ever_busy_ && !was_loader_ever_idle_) return "one of its threads stayed inside the dynamic loader";
  return "its threads stayed inside malloc, a signal handler, a write or another call of the C library, or their "
         "stacks cannot be unwound";
}

}  // namespace bt::attach
