// The registers of another process's thread, as ptrace has them, and as an errand puts them back.
#pragma once

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "os/x86_64/cpu.hpp"
#include "os/x86_64/frames.hpp"

namespace bt::os::cpu {

inline constexpr std::size_t system_call_size = 2;

/// In the order in which errand.S pops them.
struct SavedRegisters {
  std::array<Address, 15> general;  ///< As in user_regs_struct.
  Address flags;
  Address pc;

  /// For a thread that was about to repeat a system call.
  void skip_call(long result) {
    general[offsetof(user_regs_struct, rax) / sizeof(Address)] = static_cast<Address>(result);
    pc += system_call_size;
  }
};

/// What errand.S needs to know of this machine: whether there are more vector registers than FXSAVE stores.
inline std::uint32_t errand_features() { return __builtin_cpu_supports("avx") != 0 ? 1 : 0; }

class TracedRegisters {
 public:
  /// Of a thread that we have stopped. These return whether they worked.
  bool read(pid_t thread) { return transfer(PTRACE_GETREGSET, thread); }
  bool write(pid_t thread) const { return TracedRegisters(*this).transfer(PTRACE_SETREGSET, thread); }

  Address pc() const { return raw_.rip; }
  Address sp() const { return raw_.rsp; }
  /// By their DWARF numbers.
  std::array<Address, register_count> for_unwinding() const {
    return {raw_.rax, raw_.rdx, raw_.rcx, raw_.rbx, raw_.rsi, raw_.rdi, raw_.rbp, raw_.rsp, raw_.r8,
            raw_.r9,  raw_.r10, raw_.r11, raw_.r12, raw_.r13, raw_.r14, raw_.r15, raw_.rip};
  }

  /// The system call that the thread is coming back from.
  std::optional<long> call() const {
    const auto number = static_cast<long>(raw_.orig_rax);
    return number >= 0 ? std::optional(number) : std::nullopt;
  }
  SystemCallArguments arguments() const { return {raw_.rdi, raw_.rsi, raw_.rdx, raw_.r10, raw_.r8, raw_.r9}; }
  long result() const { return static_cast<long>(raw_.rax); }

  /// Inside the kernel, a call that a signal has woken returns one of these. Only a tracer sees them.
  Restart restart() const {
    switch (call() ? result() : 0) {
      case -512:
        return Restart::if_asked;
      case -513:
        return Restart::always;
      case restart_unless_handled:
        return Restart::unless_handled;
      case -516:
        return Restart::with_deadline;
      default:
        return Restart::none;
    }
  }

  /// Whether `restart` cannot tell if the kernel has a deadline. Each time that the thread enters its call and is
  /// stopped again, it knows more, and after two it knows all.
  bool may_hide_deadline() const { return false; }

  /// For a call that has failed with EINTR. It stays so if its first argument is lost, and is not given.
  void repeat_cut_call(std::optional<Address> /*first_argument*/) {
    raw_.rax = static_cast<Address>(restart_unless_handled);
  }

  /// With which the thread goes on where it is, or repeats its call. Nothing if an errand could not restore its state.
  std::optional<SavedRegisters> saved(pid_t /*thread*/) const {
    user_regs_struct next = raw_;
    if (restart() != Restart::none) {
      next.rax = restart() == Restart::with_deadline ? SYS_restart_syscall : raw_.orig_rax;
      next.rip -= system_call_size;
    }
    SavedRegisters registers{.flags = next.eflags, .pc = next.rip};
    std::memcpy(registers.general.data(), &next, sizeof registers.general);
    return registers;
  }

  /// Where a frame of `size` bytes can lie on the thread's stack.
  Address room_below(std::size_t size) const { return raw_.rsp - red_zone_size - size; }

  /// The kernel then restarts no call.
  void divert(Address pc, Address sp) {
    raw_.rip = pc;
    raw_.rsp = sp;
    raw_.orig_rax = ~Address{0};
  }

 private:
  static constexpr long restart_unless_handled = -514;

  bool transfer(__ptrace_request request, pid_t thread) {
    iovec buffer{&raw_, sizeof raw_};
    return ::ptrace(request, thread, NT_PRSTATUS, &buffer) == 0;
  }

  user_regs_struct raw_{};
};

}  // namespace bt::os::cpu
