// Here the kernel has set a woken call up to be repeated before a tracer sees the thread, and has forgotten that it was
// in one. So the code around the program counter has to tell.
#pragma once

#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "os/aarch64/signal_frame.hpp"

namespace bt::os::cpu {

/// A signal frame. No register is free to jump by, so only sigreturn can restore them all.
struct SavedRegisters {
  std::uint64_t keeps_deadline;  ///< The thread is to make a restart_syscall, and so no sigreturn.
  std::array<std::byte, sizeof(siginfo_t) - sizeof keeps_deadline> unused;
  ucontext_t context;

  void skip_call(long result) {
    context.uc_mcontext.regs[0] = static_cast<Address>(result);
    context.uc_mcontext.pc += instruction_alignment;
    keeps_deadline = 0;
  }
};
static_assert(offsetof(SavedRegisters, context.uc_mcontext.regs) == 128 + 184);

inline std::uint32_t errand_features() { return 0; }

class TracedRegisters {
 public:
  bool read(pid_t thread) {
    if (read_set(thread, NT_PRSTATUS, raw_) == 0) return false;
    const auto is_call = [&](Address code) {
      return static_cast<std::uint32_t>(::ptrace(PTRACE_PEEKTEXT, thread, code, nullptr)) == system_call_instruction;
    };
    place_ = is_call(pc())                           ? Place::before_call
             : is_call(pc() - instruction_alignment) ? Place::after_call
                                                     : Place::other;
    return true;
  }
  bool write(pid_t thread) const {
    user_regs_struct copy = raw_;
    iovec buffer{&copy, sizeof copy};
    return ::ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &buffer) == 0;
  }

  Address pc() const { return raw_.pc; }
  Address sp() const { return raw_.sp; }
  std::array<Address, program_counter> for_unwinding() const {
    std::array<Address, program_counter> values{};
    std::ranges::copy(raw_.regs, values.begin());
    values[link_register] = without_signature(values[link_register]);
    values[stack_pointer] = sp();
    return values;
  }

  std::optional<long> call() const { return place_ != Place::other ? std::optional(number()) : std::nullopt; }
  SystemCallArguments arguments() const {
    return {raw_.regs[0], raw_.regs[1], raw_.regs[2], raw_.regs[3], raw_.regs[4], raw_.regs[5]};
  }
  long result() const { return static_cast<long>(raw_.regs[0]); }

  /// A call that is yet to be made looks like one that is to be repeated, and may as well be taken for one.
  Restart restart() const {
    constexpr auto never_restarted_for_handler =
        std::to_array<long>({SYS_clock_nanosleep, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_io_getevents,
                             SYS_io_pgetevents, SYS_io_uring_enter, SYS_msgrcv, SYS_nanosleep, SYS_ppoll, SYS_pselect6,
                             SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_semop, SYS_semtimedop});
    if (place_ != Place::before_call) return Restart::none;
    if (number() == SYS_restart_syscall) return Restart::with_deadline;
    return was_cut_ || std::ranges::count(never_restarted_for_handler, number()) != 0 ? Restart::unless_handled
                                                                                      : Restart::if_asked;
  }

  /// The kernel changes the number to restart_syscall only as the thread goes on.
  bool may_hide_deadline() const {
    const Address command = raw_.regs[1] & static_cast<Address>(FUTEX_CMD_MASK) & 0xffff;
    const bool is_timed_wait = (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && raw_.regs[3] != 0;
    return place_ == Place::before_call &&
           (number() == SYS_nanosleep || number() == SYS_clock_nanosleep || (number() == SYS_futex && is_timed_wait));
  }

  void repeat_cut_call(std::optional<Address> first_argument) {
    if (place_ != Place::after_call || !first_argument) return;
    raw_.regs[0] = *first_argument;
    raw_.pc -= instruction_alignment;
    place_ = Place::before_call;
    was_cut_ = true;
  }

  std::optional<SavedRegisters> saved(pid_t thread) const {
    SavedRegisters saved{.keeps_deadline = restart() == Restart::with_deadline};
    saved.context.uc_stack.ss_flags = -1;  // Which sigreturn passes over, so that the signal stack stays as it is.
    mcontext_t& machine = saved.context.uc_mcontext;
    std::ranges::copy(raw_.regs, machine.regs);
    machine.sp = sp();
    machine.pc = pc();
    machine.pstate = raw_.pstate;
    if (has_rarer_state(thread) || !save_vectors(thread, machine)) return std::nullopt;
    return saved;
  }

  Address room_below(std::size_t size) const { return align_down(sp() - size, 16); }

  void divert(Address pc, Address sp) {
    constexpr Address expects_landing_pad = 0xc00;
    raw_.pc = pc;
    raw_.sp = sp;
    raw_.pstate &= ~expects_landing_pad;
  }

 private:
  enum class Place : std::uint8_t { before_call, after_call, other };

  /// The start of ptrace's view of the scalable vectors, or of the matrix.
  struct StateHeader {
    std::uint32_t size, most_size;
    std::uint16_t vector_size, most_vector_size, flags, unused;

    bool has_scalable_vectors() const { return (flags & 1) != 0 && size > sizeof *this; }
  };

  long number() const { return static_cast<int>(raw_.regs[call_number_register]); }

  /// Returns its size, which is zero if the processor has no such thing.
  static std::size_t read_set(pid_t thread, long kind, auto& value) {
    iovec buffer{&value, sizeof value};
    return ::ptrace(PTRACE_GETREGSET, thread, kind, &buffer) == 0 ? buffer.iov_len : 0;
  }

  /// Whether it streams vectors, works on a matrix, or has a guarded control stack.
  static bool has_rarer_state(pid_t thread) {
    constexpr long streaming_set = 0x40b, matrix_set = 0x40c, control_stack_set = 0x410;
    StateHeader streaming{};
    StateHeader matrix{};
    std::uint64_t control_stack_features = 0;
    read_set(thread, streaming_set, streaming);
    read_set(thread, matrix_set, matrix);
    read_set(thread, control_stack_set, control_stack_features);
    return streaming.has_scalable_vectors() || matrix.size > sizeof matrix || control_stack_features != 0;
  }

  /// False if they do not fit, as those of more than 512 bits do not.
  static bool save_vectors(pid_t thread, mcontext_t& machine) {
    Range room = Range::of(machine.__reserved, sizeof machine.__reserved - sizeof(StateRecord));
    const auto add = [&](StateRecord::Kind kind, std::uint64_t first_word, const void* contents, std::size_t size) {
      const StateRecord record{kind, static_cast<std::uint32_t>(sizeof record + align_up(size, 16)), first_word};
      if (record.size > room.size()) return false;
      std::memcpy(pointer_to(room.begin), &record, sizeof record);
      std::memcpy(pointer_to(room.begin + sizeof record), contents, size);
      room.begin += record.size;
      return true;
    };
    user_fpsimd_struct plain{};
    if (read_set(thread, NT_PRFPREG, plain) == 0) return false;
    add(StateRecord::Kind::vectors, std::uint64_t{plain.fpcr} << 32 | plain.fpsr, plain.vregs, sizeof plain.vregs);

    struct {
      StateHeader header;
      std::array<std::byte, sizeof machine.__reserved> registers;
    } scalable{};
    if (read_set(thread, NT_ARM_SVE, scalable) == 0 || !scalable.header.has_scalable_vectors()) return true;
    const std::size_t width = scalable.header.vector_size;
    return add(StateRecord::Kind::scalable_vectors, width, &scalable.registers, 32 * width + 17 * width / 8);
  }

  user_regs_struct raw_{};
  Place place_ = Place::other;
  bool was_cut_ = false;
};

}  // namespace bt::os::cpu
