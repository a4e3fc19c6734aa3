#pragma once

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <backtrack/detail/aarch64.hpp>
#include <csignal>
#include <cstdint>
#include <optional>
#include <span>

#include "os/registers.hpp"

namespace bt::os::cpu {

inline constexpr unsigned frame_pointer = 29;
inline constexpr unsigned link_register = 30;
inline constexpr unsigned stack_pointer = 31;
inline constexpr unsigned program_counter = 32;
/// Then come d8 to d15. A call preserves those too, and compilers keep pointers in them.
inline constexpr unsigned register_count = 41;
/// x19 to x29, and those eight. A function that has not saved the link register has left it alone too.
inline constexpr std::uint64_t callee_saved = 0x1fe'7ff8'0000;

constexpr unsigned register_for(std::uint64_t dwarf_number) {
  constexpr std::uint64_t d8 = 72;
  if (dwarf_number <= program_counter) return static_cast<unsigned>(dwarf_number);
  return dwarf_number - d8 < 8 ? static_cast<unsigned>(dwarf_number - d8) + program_counter + 1 : register_count;
}

inline constexpr bool signs_return_addresses = true;

/// DW_CFA_AARCH64_negate_ra_state, and its twin with the program counter.
constexpr bool speaks_of_signature(unsigned opcode) { return opcode == 0x2d || opcode == 0x2c; }

/// Which bits a signature takes depends on the kernel, so ask the processor: this is xpaclri, or nothing on an old one.
[[gnu::always_inline]] inline Address without_signature(Address return_address) {
  asm("mov x30, %0\n hint 7\n mov %0, x30" : "+r"(return_address) : : "x30");
  return return_address;
}

class Registers : public RegisterFile<register_count, program_counter, stack_pointer> {
 public:
  /// The calling function has saved its link register, since this overwrites it.
  [[gnu::always_inline]] static Registers here() {
    Registers registers;
    asm volatile(
        "stp x19, x20, [%0, 152]\n stp x21, x22, [%0, 168]\n stp x23, x24, [%0, 184]\n stp x25, x26, [%0, 200]\n"
        "stp x27, x28, [%0, 216]\n mov x30, sp\n str x29, [%0, 232]\n str x30, [%0, 248]\n"
        "stp d8, d9, [%0, 264]\n stp d10, d11, [%0, 280]\n stp d12, d13, [%0, 296]\n stp d14, d15, [%0, 312]\n"
        "adr x30, .\n str x30, [%0, 256]"
        :
        : "r"(registers.room_for(callee_saved ^ 1U << link_register))
        : "x30", "memory");
    return registers;
  }

  /// `for_each_vector_area` has the rest.
  static Registers interrupted(const ucontext_t& context) {
    Registers registers;
    for (unsigned number = 0; number < stack_pointer; ++number) registers.set(number, context.uc_mcontext.regs[number]);
    registers.set(stack_pointer, context.uc_mcontext.sp);
    registers.set(program_counter, context.uc_mcontext.pc + 1);
    return registers;
  }

  void store_in(ucontext_t& context) const {
    std::ranges::copy(values().first(stack_pointer), context.uc_mcontext.regs);
    context.uc_mcontext.sp = sp();
    context.uc_mcontext.pc = pc();
  }
};

inline constexpr bool call_pushes_return_address = false;

// clang saves the link register near the top of a frame, and gcc near the bottom. So the bits are: 15 for the size, one
// for which end, six for the distance from there, and two for how much lower the frame pointer lies.
constexpr std::uint32_t pack(FrameShape shape) {
  const bool from_bottom = shape.return_slot / 8 >= 64;
  const Address distance = from_bottom ? shape.size - shape.return_slot : shape.return_slot;
  const Address gap = shape.fp_slot == 0 ? 0 : shape.fp_slot - shape.return_slot;
  return static_cast<std::uint32_t>(shape.size / 8 << 9 | (from_bottom ? 256 : 0) | distance / 8 % 64 << 2 |
                                    gap / 8 % 4) %
         (1U << shape_bits);
}

[[gnu::always_inline]] constexpr FrameShape unpack(std::uint32_t bits) {
  const Address size = Address{bits >> 9} * 8;
  const Address distance = Address{bits >> 2 & 63} * 8;
  const Address return_slot = (bits & 256) != 0 ? size - distance : distance;
  return {size, return_slot, bits % 4 == 0 ? 0 : return_slot + Address{bits % 4} * 8};
}

Registers caller_at_entry(Registers registers, auto&& /*read*/) {
  registers.set(program_counter, registers[link_register]);
  registers.forget(link_register);
  return registers;
}

[[gnu::always_inline]] inline Caller caller_of(backtrack::detail::CallFrame frame) {
  const auto* record = static_cast<const Address*>(frame.record);
  return {.pc = without_signature(record[1]), .sp = address_of(frame.callers_sp), .fp = record[0]};
}

inline std::uint32_t instruction_at(Address code) { return *pointer_to<const std::uint32_t>(code); }

/// Such as a landing pad, or the signing of a return address.
constexpr bool is_hint(std::uint32_t instruction) { return instruction >> 12 == 0xd5032; }

/// It counts the steps of constant size, up to the first branch.
inline std::size_t stack_taken_by(Range prologue) {
  constexpr std::size_t longest = 256;
  std::size_t size = 0;
  for (Address at = prologue.begin; at < prologue.end && prologue.size() <= longest; at += sizeof(std::uint32_t)) {
    const std::uint32_t instruction = instruction_at(at);
    if ((instruction & 0x1c00'0000) == 0x1400'0000 && !is_hint(instruction)) break;
    if ((instruction & 0xff80'03ff) == 0xd100'03ff) {  // sub sp, sp, N
      size += std::size_t{instruction >> 10 & 0xfff} << (instruction >> 22 & 1) * 12;
    } else if ((instruction & 0xffe0'03e0) == 0xa9a0'03e0 || (instruction & 0xffe0'03e0) == 0x6da0'03e0) {
      size += (128 - std::size_t{instruction >> 15 & 127}) * 8;  // stp A, B, [sp, -N]!
    } else if ((instruction & 0xfbf0'0fe0) == 0xf810'0fe0) {
      size += 512 - (instruction >> 12 & 511);  // str A, [sp, -N]!
    }
  }
  return size;
}

inline constexpr std::size_t signal_return_alignment = 4;

inline bool is_signal_return(std::span<const std::uint8_t> code) {
  constexpr std::array<std::uint8_t, 8> sigreturn{0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};
  return code.size() >= sigreturn.size() && std::ranges::equal(code.first(sigreturn.size()), sigreturn);
}

inline Range signal_context_at(Address sp) {
  const Address context = sp + sizeof(siginfo_t);
  return {context, context + offsetof(ucontext_t, uc_mcontext.__reserved)};
}

/// It is passed in a register.
inline std::optional<long> constant_seventh_argument(Address /*pc*/, Address /*sp*/) { return std::nullopt; }

/// Since 2.41, the context begins with a call of the function instead.
inline Address bottom_return_address(const ucontext_t& made) {
  const Address given = made.uc_mcontext.regs[link_register];
  if (given != 0) return given;
  const Address start = made.uc_mcontext.pc;
  return start + (is_hint(instruction_at(start)) ? 2 : 1) * sizeof(std::uint32_t);
}

}  // namespace bt::os::cpu
