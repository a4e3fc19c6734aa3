#pragma once

#include <sys/syscall.h>
#include <ucontext.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <optional>

#include "os/aarch64/cpu.hpp"
#include "os/aarch64/frames.hpp"

extern "C" {
[[noreturn]] void bt_resume_system_call(const ucontext_t* context);
long bt_call_keeping(const bt::os::Address* arguments, bt::os::Address function, bt::os::Address kept);
extern const char bt_resume_unblocked[], bt_resume_jump[], bt_suspend_again[], bt_suspend_woken[], bt_kept_until[];
}

namespace bt::os::cpu {

inline constexpr std::uint32_t system_call_instruction = 0xd400'0001;
inline constexpr unsigned call_number_register = 8;

/// A signal frame ends in a list of these, one for each further part of the processor's state.
struct StateRecord {
  /// From <asm/sigcontext.h>, which may be older than the kernel.
  enum class Kind : std::uint32_t {
    end = 0,
    vectors = 0x4650'8001,
    scalable_vectors = 0x5356'4501,
    fault = 0x4553'5201,
    matrix = 0x5436'6345,
    matrix_backup = 0x5450'4902,
    float_mode = 0x4650'4d52,
    control_stack = 0x4743'5300,
    overflow = 0x4558'5401,  ///< The list goes on just after its end.
  };
  Kind kind;
  std::uint32_t size;
  std::uint64_t first_word;

  Range contents() const { return {address_of(this + 1), address_of(this) + size}; }
};

void for_each_state_record(const ucontext_t& context, auto&& visit) {
  for (Address at = address_of(context.uc_mcontext.__reserved);;) {
    const auto& record = *pointer_to<const StateRecord>(at);
    if (record.kind == StateRecord::Kind::end || record.size == 0) return;
    visit(record);
    at = record.kind == StateRecord::Kind::overflow ? record.first_word : at + record.size;
  }
}

void for_each_vector_area(const ucontext_t& context, auto&& visit) {
  for_each_state_record(context, [&](const StateRecord& record) {
    using enum StateRecord::Kind;
    if ((record.kind == vectors || record.kind == scalable_vectors) && !record.contents().empty())
      visit(record.contents());
  });
}

inline bool skip_failed_peek(ucontext_t& context) {
  mcontext_t& machine = context.uc_mcontext;
  const std::uint32_t instruction = instruction_at(machine.pc);
  const std::uint32_t number = instruction % 32;
  if (number == stack_pointer || instruction != (0xf940'0000 | number << 5 | number)) return false;
  machine.regs[number] = 0;
  machine.pc += instruction_alignment;
  return true;
}

inline FaultingAccess faulting_access(const ucontext_t& context) {
  std::uint64_t syndrome = 0;
  for_each_state_record(context, [&](const StateRecord& record) {
    if (record.kind == StateRecord::Kind::fault) syndrome = record.first_word;
  });
  constexpr std::uint64_t instruction_abort = 0x20, writes = 1 << 6, cleans_cache = 1 << 8;
  if ((syndrome >> 26 & 0x3f) == instruction_abort) return FaultingAccess::fetch;
  return (syndrome & (writes | cleans_cache)) == writes ? FaultingAccess::write : FaultingAccess::read;
}

/// The kernel tells the address, but without its top byte.
void for_each_wild_pointer(const siginfo_t& info, const ucontext_t& context, auto&& /*read*/, auto&& visit) {
  if (info.si_code <= 0 || address_of(info.si_addr) >> address_bits == 0) return;
  for (const Address value : context.uc_mcontext.regs) visit(value);
}

inline constexpr bool result_replaces_first_argument = true;

template <class... Arguments>
[[gnu::always_inline]] inline long call_keeping(Address first, auto* function, Arguments... arguments) {
  const std::array<Address, 7> words{static_cast<Address>(arguments)...};
  return bt_call_keeping(words.data(), address_of(function), first);
}

inline std::optional<Address> kept_argument(const Registers& frame) {
  if (frame.pc() != address_of(bt_kept_until)) return std::nullopt;
  return *pointer_to<const Address>(frame.sp() + frame_record_size);
}

class CutCall {
 public:
  static std::optional<CutCall> in(ucontext_t& context) {
    constexpr Address most_calls = 1024;
    const mcontext_t& machine = context.uc_mcontext;
    const bool is_one = static_cast<long>(machine.regs[0]) == -EINTR &&
                        machine.regs[call_number_register] < most_calls &&
                        instruction_at(machine.pc - instruction_alignment) == system_call_instruction;
    return is_one ? std::optional(CutCall(context)) : std::nullopt;
  }

  Address pc() const { return machine().pc; }
  Address sp() const { return machine().sp; }
  SystemCallArguments arguments() const {
    const auto* registers = machine().regs;
    return {first_.value_or(0), registers[1], registers[2], registers[3], registers[4], registers[5]};
  }

  bool has_first_argument() const { return first_.has_value(); }
  void restore_first_argument(Address first) { first_ = first; }

  std::optional<long> number() const { return static_cast<long>(machine().regs[call_number_register]); }

  bool is_repetition() const { return (machine().pstate & repetition_flags) == repetition_flags; }

  void set_result(long result) { machine().regs[0] = static_cast<Address>(result); }

  void repeat_as(long number) {
    if (are_flags_dead()) machine().pstate |= repetition_flags;
    machine().regs[0] = first_.value_or(0);
    machine().regs[call_number_register] = static_cast<Address>(number);
    machine().pc -= instruction_alignment;
  }

  /// That costs the register with the call's number, which the C library loads anew each time, and ends in a return
  /// that a guarded control stack would not know.
  bool can_suspend_again(bool is_in_libc) const {
    bool can = is_in_libc || pc() == address_of(bt_suspend_woken);
    for_each_state_record(*context_,
                          [&](const StateRecord& record) { can &= record.kind != StateRecord::Kind::control_stack; });
    return can;
  }

  /// The second argument of both calls is small, and so can ride with the return address.
  void suspend_again(std::uint64_t mask) {
    if (pc() == address_of(bt_suspend_woken)) return repeat_as(SYS_rt_sigsuspend);
    auto* const registers = machine().regs;
    registers[call_number_register] = pc() | registers[1] << 56;
    registers[0] = mask;
    std::memcpy(&registers[1], &context_->uc_sigmask, sizeof mask);
    std::memset(&context_->uc_sigmask, 0xff, sizeof mask);
    machine().pc = address_of(bt_suspend_again);
  }

 private:
  /// No arithmetic has a result that is both zero and negative.
  static constexpr Address repetition_flags = 0xc000'0000;

  explicit CutCall(ucontext_t& context) : context_(&context) {
    if (pc() == address_of(bt_suspend_woken)) first_ = sp();
  }
  mcontext_t& machine() const { return context_->uc_mcontext; }

  /// A compiler may keep the flags across a system call. It has not if it sets them, calls or returns before it could
  /// use them. glibc's stubs all do.
  bool are_flags_dead() const {
    for (Address code = pc();; code += instruction_alignment) {
      const std::uint32_t instruction = instruction_at(code);
      const bool compares = (instruction & 0x3f00'0000) == 0x3100'0000;
      if (compares || instruction >> 26 == 0x25 || instruction == 0xd65f'03c0) return true;
      const bool loads_or_stores = (instruction & 0x0a00'0000) == 0x0800'0000;
      const bool moves = (instruction & 0x1c00'0000) == 0x1000'0000 || (instruction & 0x7fe0'ffe0) == 0x2a00'03e0;
      if (!loads_or_stores && !moves && !is_hint(instruction)) return false;
    }
  }

  ucontext_t* context_;
  std::optional<Address> first_;
};

/// Or one that the thread was just about to make, which looks the same.
class RestartedCall {
 public:
  static std::optional<RestartedCall> in(ucontext_t& context) {
    const bool is_one = instruction_at(context.uc_mcontext.pc) == system_call_instruction;
    return is_one ? std::optional(RestartedCall(context)) : std::nullopt;
  }

  long number() const { return static_cast<long>(context_->uc_mcontext.regs[call_number_register]); }

  void fail_instead(int error) {
    context_->uc_mcontext.regs[0] = 0 - static_cast<Address>(error);
    context_->uc_mcontext.pc += instruction_alignment;
  }

 private:
  explicit RestartedCall(ucontext_t& context) : context_(&context) {}

  ucontext_t* context_;
};

/// Only the plain vector registers are restored, which is all that a system call keeps of the scalable ones. Any other
/// state must be idle.
inline bool can_leave_without_sigreturn(const ucontext_t& context) {
  bool can =
      pointer_to<const StateRecord>(address_of(context.uc_mcontext.__reserved))->kind == StateRecord::Kind::vectors;
  for_each_state_record(context, [&](const StateRecord& record) {
    using enum StateRecord::Kind;
    can &= record.kind == vectors || record.kind == scalable_vectors || record.kind == fault ||
           record.kind == float_mode || (record.kind == matrix && record.contents().empty()) ||
           (record.kind == matrix_backup && record.first_word == 0);
  });
  return can;
}

/// The call is restart_syscall.
[[noreturn]] inline void leave_without_sigreturn(const ucontext_t& context) { bt_resume_system_call(&context); }

inline const ucontext_t* unfinished_restart(ucontext_t& context) {
  mcontext_t& machine = context.uc_mcontext;
  const Address jump = address_of(bt_resume_jump);
  if (Range{address_of(bt_resume_unblocked), jump}.contains(machine.pc)) return pointer_to<ucontext_t>(machine.sp);
  if (Range{jump, jump + 2 * instruction_alignment}.contains(machine.pc)) {
    machine.pc = machine.regs[0];
    machine.regs[call_number_register] = SYS_restart_syscall;
  }
  const std::optional<RestartedCall> call = RestartedCall::in(context);
  return call && call->number() == SYS_restart_syscall ? &context : nullptr;
}

}  // namespace bt::os::cpu
