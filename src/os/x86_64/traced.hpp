// The registers of another process's thread, as ptrace has them, and as an errand puts them back.
#pragma once

#include <sys/user.h>

#include <array>
#include <cstring>
#include <optional>

#include "os/x86_64/cpu.hpp"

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

/// Whether there are more vector registers than FXSAVE stores.
inline bool needs_xsave() { return __builtin_cpu_supports("avx") != 0; }

class TracedRegisters {
 public:
  /// For NT_PRSTATUS.
  user_regs_struct& raw() { return raw_; }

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
  void set_result(long result) { raw_.rax = static_cast<Address>(result); }

  /// With which the thread goes on where it is, or makes the call `repeated` in place of the one that it is in.
  SavedRegisters saved(std::optional<long> repeated) const {
    user_regs_struct next = raw_;
    if (repeated) {
      next.rax = static_cast<Address>(*repeated);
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
  user_regs_struct raw_{};
};

}  // namespace bt::os::cpu
