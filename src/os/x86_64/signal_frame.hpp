// What a signal handler can learn about, and do to, the code that it interrupted.
#pragma once

#include <sys/syscall.h>
#include <ucontext.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <optional>

#include "os/x86_64/cpu.hpp"
#include "os/x86_64/frames.hpp"

extern "C" {
[[noreturn]] void bt_resume_system_call(const ucontext_t* context, std::uint64_t vector_components);
extern const char bt_resume_unblocked[], bt_resume_jump[], bt_suspend_again[], bt_suspend_woken[];
}

namespace bt::os::cpu {

/// The parts of the processor's state that the frame has room for, or 0 if the kernel saved them without XSAVE.
inline std::uint64_t saved_components(const ucontext_t& context) {
  constexpr std::uint32_t extended_magic = 0x46505853;
  const Address area = address_of(context.uc_mcontext.fpregs);
  return area != 0 && *pointer_to<std::uint32_t>(area + 464) == extended_magic ? *pointer_to<std::uint64_t>(area + 472)
                                                                               : 0;
}

/// Calls `visit` with each range of the frame that holds vector registers in use. The kernel leaves the rest of that
/// area as it was, with whatever stale pointers lay there.
void for_each_vector_area(const ucontext_t& context, auto&& visit) {
  const Address area = address_of(context.uc_mcontext.fpregs);
  if (area == 0) return;
  visit(Range{area + 160, area + 416});
  const std::uint64_t in_use = saved_components(context) == 0 ? 0 : *pointer_to<std::uint64_t>(area + 512);
  for (const unsigned component : {2U, 6U, 7U}) {  // The upper halves of ymm and zmm, and zmm16 to zmm31.
    if ((in_use >> component & 1) == 0) continue;
    unsigned size = 0xd;
    unsigned offset = 0;
    unsigned leaf = component;
    asm("cpuid" : "+a"(size), "=b"(offset), "+c"(leaf) : : "rdx");
    visit(Range{area + offset, area + offset + size});
  }
}

/// If a fault came from `peek`, makes it yield zero and go on.
inline bool skip_failed_peek(ucontext_t& context) {
  constexpr std::array<unsigned char, 3> instruction{0x48, 0x8b, 0x00};
  greg_t* registers = context.uc_mcontext.gregs;
  if (std::memcmp(pointer_to(static_cast<Address>(registers[REG_RIP])), instruction.data(), instruction.size()) != 0) {
    return false;
  }
  registers[REG_RAX] = 0;
  registers[REG_RIP] += greg_t{instruction.size()};
  return true;
}

inline FaultingAccess faulting_access(const ucontext_t& context) {
  const greg_t error_code = context.uc_mcontext.gregs[REG_ERR];
  if ((error_code & 0x10) != 0) return FaultingAccess::fetch;
  return (error_code & 0x2) != 0 ? FaultingAccess::write : FaultingAccess::read;
}

/// Calls `visit` with each value that the faulting instruction may have taken for an address, if that was none at all:
/// the processor does not tell which it was. `read(address)` gives an optional word.
void for_each_wild_pointer(const siginfo_t& info, const ucontext_t& context, auto&& read, auto&& visit) {
  if (info.si_code != SI_KERNEL) return;
  constexpr std::array<std::size_t, 16> by_encoding{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                    REG_R12, REG_R13, REG_R14, REG_R15};
  const auto value = [&](std::size_t slot) { return static_cast<Address>(context.uc_mcontext.gregs[slot]); };
  for (const std::size_t slot : by_encoding) visit(value(slot));

  // `call *DISPLACEMENT(%BASE)`, and such a jump, have the pointer in no register.
  const auto* code = pointer_to<const std::uint8_t>(value(REG_RIP));
  const std::size_t high_base = (*code & 0xf0) == 0x40 ? (*code++ & 1U) * 8 : 0;
  if (code[0] != 0xff || ((code[1] & 0x38) != 0x10 && (code[1] & 0x38) != 0x20)) return;
  const unsigned mode = code[1] >> 6U;
  code += (code[1] & 7) == 4 ? 2 : 1;  // The byte that names the base.
  std::int32_t displacement = 0;
  if (mode == 1) displacement = code[1] - (code[1] & 0x80) * 2;
  if (mode == 2) std::memcpy(&displacement, code + 1, sizeof displacement);
  visit(read(value(by_encoding[high_base + (*code & 7U)]) + static_cast<Address>(displacement)).value_or(0));
}

/// Whether the result of a system call takes the place of its first argument. Otherwise it takes that of its number.
inline constexpr bool result_replaces_first_argument = false;

/// Calls `function`, which passes `first` on as the first argument of a system call, so that `kept_argument` finds it.
template <class... Arguments>
[[gnu::always_inline]] inline long call_keeping(Address /*first*/, auto* function, Arguments... arguments) {
  return static_cast<long>(function(arguments...));
}

/// Nothing unless this is the frame of such a call.
inline std::optional<Address> kept_argument(const Registers& /*frame*/) { return std::nullopt; }

/// A system call that failed with EINTR because of the signal being handled.
class CutCall {
 public:
  static std::optional<CutCall> in(ucontext_t& context) {
    const greg_t* registers = context.uc_mcontext.gregs;
    // The syscall instruction leaves its own return address in rcx.
    if (registers[REG_RAX] != -EINTR || registers[REG_RCX] != registers[REG_RIP]) return std::nullopt;
    return CutCall(context);
  }

  Address pc() const { return value(REG_RIP); }
  Address sp() const { return value(REG_RSP); }
  SystemCallArguments arguments() const {
    return {value(REG_RDI), value(REG_RSI), value(REG_RDX), value(REG_R10), value(REG_R8), value(REG_R9)};
  }

  /// Whether `arguments` has the first one too. If not, it must be restored before the call is repeated as it was.
  bool has_first_argument() const { return true; }
  void restore_first_argument(Address first) { context_->uc_mcontext.gregs[REG_RDI] = static_cast<greg_t>(first); }

  /// The result has overwritten the number. But most code loads it just before: `mov $NUMBER, %eax; syscall`, or
  /// `xor %eax, %eax; syscall` for read.
  std::optional<long> number() const {
    constexpr std::size_t sequence_size = 5 + instruction_size;
    const auto* code = pointer_to<const std::uint8_t>(pc() - sequence_size);
    if (pc() == address_of(bt_suspend_woken)) return SYS_rt_sigsuspend;
    if (pc() % smallest_page_size < sequence_size) return std::nullopt;
    if (code[3] == 0x31 && code[4] == 0xc0) return SYS_read;
    if (code[0] != 0xb8 || code[3] != 0 || code[4] != 0) return std::nullopt;
    return code[1] | code[2] << 8;
  }

  /// Whether this is the very call that an earlier handler had repeated, and not a later one from the same place.
  bool is_repetition() const { return (value(REG_EFL) & status_flags) == repetition_flags; }

  void set_result(long result) { context_->uc_mcontext.gregs[REG_RAX] = result; }

  /// Has the thread make the call `number`, with the same arguments, when the handler returns.
  void repeat_as(long number) {
    set_result(number);
    context_->uc_mcontext.gregs[REG_RIP] -= greg_t{instruction_size};
    context_->uc_mcontext.gregs[REG_EFL] = static_cast<greg_t>((value(REG_EFL) & ~status_flags) | repetition_flags);
  }

  bool can_suspend_again(bool /*is_in_libc*/) const { return true; }

  /// Has a pause or sigsuspend go on waiting with the signals of `mask` blocked. All are blocked until it does, since
  /// one that was handled on the way would leave it waiting for ever.
  void suspend_again(std::uint64_t mask) {
    if (pc() == address_of(bt_suspend_woken)) return repeat_as(SYS_rt_sigsuspend);
    greg_t* registers = context_->uc_mcontext.gregs;
    registers[REG_RAX] = static_cast<greg_t>(mask);
    std::memcpy(&registers[REG_R11], &context_->uc_sigmask, sizeof mask);
    std::memset(&context_->uc_sigmask, 0xff, sizeof mask);
    registers[REG_RIP] = static_cast<greg_t>(address_of(bt_suspend_again));
  }

 private:
  static constexpr std::size_t instruction_size = 2;
  /// No arithmetic has a result that is zero, negative and of odd parity. A system call keeps the status flags, but
  /// compilers take them for lost, and the test of its result overwrites them.
  static constexpr Address status_flags = 0x8d5;
  static constexpr Address repetition_flags = 0x8c1;

  explicit CutCall(ucontext_t& context) : context_(&context) {}
  Address value(std::size_t slot) const { return static_cast<Address>(context_->uc_mcontext.gregs[slot]); }

  ucontext_t* context_;
};

/// A system call that the kernel is going to repeat when the handler returns, since that has SA_RESTART.
class RestartedCall {
 public:
  static std::optional<RestartedCall> in(ucontext_t& context) {
    const greg_t* registers = context.uc_mcontext.gregs;
    // It has its number back, and the program counter two bytes before rcx.
    const bool is_one = registers[REG_RCX] == registers[REG_RIP] + 2 &&
                        std::memcmp(pointer_to(static_cast<Address>(registers[REG_RIP])), "\x0f\x05", 2) == 0;
    return is_one ? std::optional(RestartedCall(context)) : std::nullopt;
  }

  long number() const { return context_->uc_mcontext.gregs[REG_RAX]; }

  void fail_instead(int error) {
    context_->uc_mcontext.gregs[REG_RAX] = -error;
    context_->uc_mcontext.gregs[REG_RIP] += 2;
  }

 private:
  explicit RestartedCall(ucontext_t& context) : context_(&context) {}

  ucontext_t* context_;
};

/// Leaving needs XSAVE, and would upset a shadow stack.
inline bool can_leave_without_sigreturn(const ucontext_t& context) {
  Address shadow_stack = 0;
  asm volatile("rdsspq %0" : "+r"(shadow_stack));  // Does nothing where there is none.
  return saved_components(context) != 0 && shadow_stack == 0;
}

/// Restores the registers and the signal mask of `context`, which is about to make a system call.
[[noreturn]] inline void leave_without_sigreturn(const ucontext_t& context) {
  bt_resume_system_call(&context, saved_components(context));
}

/// If the signal caught the thread on its way to restart_syscall, the context that is to make that call.
inline const ucontext_t* unfinished_restart(ucontext_t& context) {
  greg_t* registers = context.uc_mcontext.gregs;
  const auto pc = static_cast<Address>(registers[REG_RIP]);
  if (Range{address_of(bt_resume_unblocked), address_of(bt_resume_jump)}.contains(pc)) {
    return pointer_to<const ucontext_t>(align_up(static_cast<Address>(registers[REG_RSP]), 16));
  }
  if (pc == address_of(bt_resume_jump)) registers[REG_RIP] = registers[REG_RCX];
  // The kernel sets up such a call too, after SIGCONT. It leaves rcx past the instruction.
  const greg_t distance = registers[REG_RCX] - registers[REG_RIP];
  const bool at_call = registers[REG_RAX] == SYS_restart_syscall && (distance == 0 || distance == 2) &&
                       std::memcmp(pointer_to(static_cast<Address>(registers[REG_RIP])), "\x0f\x05", 2) == 0;
  return at_call ? &context : nullptr;
}

}  // namespace bt::os::cpu
