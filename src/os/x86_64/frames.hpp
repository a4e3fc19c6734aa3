// Registers, and how frames lie on a stack.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <backtrack/detail/x86_64.hpp>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "os/registers.hpp"

namespace bt::os::cpu {

inline constexpr unsigned frame_pointer = 6;
inline constexpr unsigned stack_pointer = 7;
inline constexpr unsigned program_counter = 16;
inline constexpr unsigned register_count = 17;
/// A bit for each register that a call preserves: rbx, rbp and r12 to r15.
inline constexpr std::uint64_t callee_saved = 0xf048;

/// Our number for the register that has this one in unwind tables. It is `register_count` for one that we pass over.
constexpr unsigned register_for(std::uint64_t dwarf_number) {
  return static_cast<unsigned>(std::min<std::uint64_t>(dwarf_number, register_count));
}

/// Whether a function may keep its return address with a signature in the upper bits.
inline constexpr bool signs_return_addresses = false;

/// The call-frame instructions that only say whether the return address is signed.
constexpr bool speaks_of_signature(unsigned /*opcode*/) { return false; }

/// A return address as it is in the code, from the form that it has on the stack.
[[gnu::always_inline]] inline Address without_signature(Address return_address) { return return_address; }

class Registers : public RegisterFile<register_count, program_counter, stack_pointer> {
 public:
  /// Those of the calling function. They can be unwound for as long as it has not returned.
  [[gnu::always_inline]] static Registers here() {
    Registers registers;
    asm volatile(
        "movq %%rbx, 24(%0)\n movq %%rbp, 48(%0)\n movq %%rsp, 56(%0)\n"
        "movq %%r12, 96(%0)\n movq %%r13, 104(%0)\n movq %%r14, 112(%0)\n movq %%r15, 120(%0)\n"
        "leaq 0(%%rip), %%rax\n movq %%rax, 128(%0)"
        :
        : "D"(registers.room_for(callee_saved))
        : "rax", "memory");
    return registers;
  }

  /// Those of the code that a signal interrupted. The program counter is one more than the instruction's address, so
  /// that it reads like a return address.
  static Registers interrupted(const ucontext_t& context) {
    Registers registers;
    for (unsigned number = 0; number < register_count; ++number) {
      registers.set(number, static_cast<Address>(context.uc_mcontext.gregs[slots[number]]));
    }
    registers.set(program_counter, registers.pc() + 1);
    return registers;
  }

  void store_in(ucontext_t& context) const {
    for (unsigned number = 0; number < register_count; ++number)
      context.uc_mcontext.gregs[slots[number]] = static_cast<greg_t>((*this)[number]);
  }

 private:
  static constexpr std::array<std::size_t, register_count> slots{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                                 REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                                 REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
};

/// Whether a call leaves its return address just below the caller's stack pointer. Then a frame record ends its frame.
inline constexpr bool call_pushes_return_address = true;

constexpr std::uint32_t pack(FrameShape shape) {
  return static_cast<std::uint32_t>(shape.size / 8 << 6 | shape.fp_slot / 8 % 64) % (1U << shape_bits);
}

[[gnu::always_inline]] constexpr FrameShape unpack(std::uint32_t bits) {
  return {.size = Address{bits >> 6} * 8, .return_slot = 8, .fp_slot = Address{bits % 64} * 8};
}

/// The frame of the caller, at a function's first instruction. `read(address)` gives an optional word of the stack.
Registers caller_at_entry(Registers registers, auto&& read) {
  registers.set(program_counter, read(registers.sp()).value_or(1));
  registers.set(stack_pointer, registers.sp() + sizeof(Address));
  return registers;
}

[[gnu::always_inline]] inline Caller caller_of(backtrack::detail::CallFrame frame) {
  const auto* record = static_cast<const Address*>(frame);
  return {.pc = record[1], .sp = address_of(frame) + frame_record_size, .fp = record[0]};
}

/// How much stack the code of `prologue` takes, as far as the place of the return address does not tell.
inline std::size_t stack_taken_by(Range /*prologue*/) { return 0; }

/// The address that a signal handler returns to is a multiple of this, if glibc installed it (2.36 to 2.43).
inline constexpr std::size_t signal_return_alignment = 16;

/// Whether `code` begins with the sigreturn that a handler returns to.
inline bool is_signal_return(std::span<const std::uint8_t> code) {
  constexpr std::array<std::uint8_t, 9> sigreturn{0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  return code.size() >= sigreturn.size() && std::ranges::equal(code.first(sigreturn.size()), sigreturn);
}

/// The part of the handler's context that `Registers::interrupted` reads, by the stack pointer at that sigreturn.
inline Range signal_context_at(Address sp) { return {sp, sp + offsetof(ucontext_t, uc_sigmask)}; }

/// The seventh argument of the call that returns to `pc` and `sp`, if the caller pushed it as a small constant just
/// before. The code and the stack must agree on it.
inline std::optional<long> constant_seventh_argument(Address pc, Address sp) {
  constexpr std::size_t reach = 40;
  const Address value = *pointer_to<const Address>(sp);
  if (value >> 16 != 0) return std::nullopt;
  const auto low = static_cast<std::uint8_t>(value);
  const std::array<std::uint8_t, 5> push{static_cast<std::uint8_t>(value < 0x80 ? 0x6a : 0x68), low,
                                         static_cast<std::uint8_t>(value >> 8)};
  const bool pushed = memmem(pointer_to(pc - reach), reach, push.data(), value < 0x80 ? 2 : push.size()) != nullptr;
  return pushed ? std::optional(static_cast<long>(value)) : std::nullopt;
}

/// The return address that makecontext gave the context's function.
inline Address bottom_return_address(const ucontext_t& made) {
  return *pointer_to<Address>(static_cast<Address>(made.uc_mcontext.gregs[REG_RSP]));
}

}  // namespace bt::os::cpu
