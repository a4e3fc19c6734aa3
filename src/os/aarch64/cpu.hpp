#pragma once

#include <linux/audit.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include <elf.h>

#include <sys/prctl.h>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "os/registers.hpp"

namespace bt::os::cpu {

inline constexpr std::string_view name = "arm64";

inline constexpr std::size_t smallest_page_size = 4096;
inline constexpr std::size_t largest_page_size = 64 << 10;
/// With the larger pages, this is a run that shares one entry of the TLB.
inline constexpr std::size_t huge_page_size = 2 << 20;
/// Apple's. Other makers' have 64 bytes.
inline constexpr std::size_t cache_line_size = 128;
inline constexpr unsigned address_bits = 48;
inline constexpr std::size_t instruction_alignment = 4;
inline constexpr std::size_t red_zone_size = 0;
inline constexpr unsigned elf_machine = EM_AARCH64;
inline constexpr std::uint32_t audit_architecture = AUDIT_ARCH_AARCH64;

constexpr bool binds_call(std::uint64_t type) { return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT; }

inline void* resolve_indirect(void* resolver) {
  return reinterpret_cast<void* (*)(std::uint64_t, void*)>(resolver)(getauxval(AT_HWCAP), nullptr);
}

[[gnu::always_inline]] constexpr Address without_tag(Address pointer) { return pointer << 8 >> 8; }

inline Address thread_pointer() { return address_of(__builtin_thread_pointer()); }

// The storage lies above the thread pointer, and the control block below.
constexpr Range control_block_at(Address thread, std::size_t size) { return {thread - size, thread}; }
constexpr Range thread_storage(Range control_block, std::size_t size) {
  return {control_block.begin, control_block.end + size};
}

// The C library makes these of other calls. No call has such a number.
inline constexpr long sys_epoll_wait = -2;
inline constexpr long sys_fork = -3;
inline constexpr long sys_pause = -4;
inline constexpr long sys_poll = -5;
inline constexpr long sys_select = -6;

inline long system_call(long number, const SystemCallArguments& arguments) {
  long result = 0;
  asm volatile("ldp x0, x1, [%2]\n ldp x2, x3, [%2, 16]\n ldp x4, x5, [%2, 32]\n mov x8, %1\n svc 0\n mov %0, x0"
               : "=r"(result)
               : "r"(number), "r"(arguments.data())
               : "x0", "x1", "x2", "x3", "x4", "x5", "x8", "cc", "memory");
  return result;
}

inline bool checks_memory_tags() {
  if ((getauxval(AT_HWCAP2) & HWCAP2_MTE) == 0) return false;
  const long control = system_call(SYS_prctl, {PR_GET_TAGGED_ADDR_CTRL});
  return control > 0 && (static_cast<unsigned long>(control) & PR_MTE_TCF_MASK) != 0;
}

[[gnu::always_inline]] inline Address peek(Address address) {
  asm volatile("ldr %0, [%0]" : "+r"(address));
  return address;
}

/// It wipes twice `Size`: there are more registers to save, and gcc saves them at the far end of a frame.
template <std::size_t Size = 1536, class T>
[[gnu::always_inline]] inline T wipe_dead_stack(T kept) {
  asm volatile(
      "sub x16, sp, %1\n mov x17, sp\n 1: stp xzr, xzr, [x17, -16]\n stp xzr, xzr, [x17, -32]!\n"
      "cmp x17, x16\n b.hi 1b"
      : "+r"(kept)
      : "I"(2 * Size)
      : "x16", "x17", "x30", "cc", "memory");
  return kept;
}

[[gnu::always_inline]] inline void* wipe_scratch_registers(void* result) {
  asm volatile(".irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18\n mov x\\n, 0\n .endr"
               : "+r"(result)
               :
               : "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16",
                 "x17", "x18");
  return result;
}

/// `hint 25` signs the return address, and is a landing pad. `hint 29` checks it. Older processors do nothing for
/// either.
#define BT_INTERPOSE_WITHOUT_FRAME(name, hook)                                               \
  asm(".pushsection .text\n.p2align 2\n.globl " #name "\n.type " #name ", %function\n" #name \
      ":\n.cfi_startproc\nhint 25\n.cfi_negate_ra_state\n"                                   \
      "stp x29, x30, [sp, -48]!\n.cfi_def_cfa_offset 48\n.cfi_offset x29, -48\n"             \
      ".cfi_offset x30, -40\nmov x29, sp\nstp x0, x1, [sp, 16]\nstr x2, [sp, 32]\n"          \
      "bl " #hook                                                                            \
      "\nmov x16, x0\nldp x0, x1, [sp, 16]\nldr x2, [sp, 32]\nldp x29, x30, [sp], 48\n"      \
      ".cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\n"                          \
      "hint 29\n.cfi_negate_ra_state\nbr x16\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

}  // namespace bt::os::cpu
