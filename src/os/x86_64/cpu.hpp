#pragma once

#include <linux/audit.h>
#include <sys/syscall.h>

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "os/registers.hpp"

namespace bt::os::cpu {

/// Debian's name for it, and valgrind's.
inline constexpr std::string_view name = "amd64";

/// A kernel's pages have a size between these.
inline constexpr std::size_t smallest_page_size = 4096;
inline constexpr std::size_t largest_page_size = 4096;
inline constexpr std::size_t huge_page_size = 2 << 20;
inline constexpr std::size_t cache_line_size = 64;
/// The kernel maps nothing higher unless a program asks it to.
inline constexpr unsigned address_bits = 47;
inline constexpr std::size_t instruction_alignment = 1;
/// A function may keep data this far below its stack pointer.
inline constexpr std::size_t red_zone_size = 128;
inline constexpr unsigned elf_machine = EM_X86_64;
inline constexpr std::uint32_t audit_architecture = AUDIT_ARCH_X86_64;

/// Whether a relocation of this type fills a slot of the global offset table with a function's address.
constexpr bool binds_call(std::uint64_t type) { return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT; }

/// The address that an indirect function's resolver chooses.
inline void* resolve_indirect(void* resolver) { return reinterpret_cast<void* (*)()>(resolver)(); }

/// Without the bits that a load or a store ignores, in which a program may keep what it likes.
[[gnu::always_inline]] constexpr Address without_tag(Address pointer) { return pointer; }

/// It tells threads apart, and their thread-local storage is found by it.
inline Address thread_pointer() { return address_of(__builtin_thread_pointer()); }

/// Where glibc's control block of `size` bytes lies for a thread.
constexpr Range control_block_at(Address thread, std::size_t size) { return {thread, thread + size}; }

/// That block with the static thread-local storage, whose `size` is as the loader counts it.
constexpr Range thread_storage(Range control_block, std::size_t size) {
  return {control_block.end - std::max(size, control_block.size()), control_block.end};
}

// Newer processors do not have these system calls.
inline constexpr long sys_epoll_wait = SYS_epoll_wait;
inline constexpr long sys_fork = SYS_fork;
inline constexpr long sys_pause = SYS_pause;
inline constexpr long sys_poll = SYS_poll;
inline constexpr long sys_select = SYS_select;

/// Returns the result, or minus the error number. It leaves errno alone, and is no cancellation point.
inline long system_call(long number, const SystemCallArguments& arguments) {
  // Register variables would not do: unoptimised or instrumented code makes calls between setting and using them.
  asm volatile("movq 24(%1), %%r10\n movq 32(%1), %%r8\n movq 40(%1), %%r9\n syscall"
               : "+a"(number)
               : "r"(arguments.data()), "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2])
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

/// Whether the processor holds this thread's pointers against tags in memory, as for glibc.mem.tagging.
inline bool checks_memory_tags() { return false; }

/// Reads a word with the one instruction that `skip_failed_peek` knows.
[[gnu::always_inline]] inline Address peek(Address address) {
  asm volatile("movq (%%rax), %%rax" : "+a"(address));
  return address;
}

/// Zeroes `Size` bytes below the stack pointer, which by default is about what a walk of the stack uses. It returns
/// `kept`, without leaving it in memory. For a function that calls others, and so keeps nothing in its red zone.
template <std::size_t Size = 1536, class T>
[[gnu::always_inline]] inline T wipe_dead_stack(T kept) {
  if constexpr (Size <= 256) {  // A string instruction would take longer to start.
    asm volatile(
        "pxor %%xmm0, %%xmm0\n .set offset, 0\n .rept %c1 / 16\n .set offset, offset - 16\n"
        "movups %%xmm0, offset(%%rsp)\n .endr"
        : "+r"(kept)
        : "i"(Size)
        : "xmm0", "memory");
  } else {
    asm volatile("leaq -%c1(%%rsp), %%rdi\n movl $%c1 / 8, %%ecx\n xorl %%eax, %%eax\n rep stosq"
                 : "+d"(kept)
                 : "i"(Size)
                 : "rax", "rcx", "rdi", "cc", "memory");
  }
  return kept;
}

/// Zeroes the registers that a call need not preserve, but for the one that returns `result`.
[[gnu::always_inline]] inline void* wipe_scratch_registers(void* result) {
  asm volatile(
      "xorl %%ecx, %%ecx\n xorl %%edx, %%edx\n xorl %%esi, %%esi\n xorl %%edi, %%edi\n"
      "xorl %%r8d, %%r8d\n xorl %%r9d, %%r9d\n xorl %%r10d, %%r10d\n xorl %%r11d, %%r11d"
      : "+a"(result)
      :
      : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
  return result;
}

/// Defines the exported function `name`, of at most three integer arguments. It calls `hook` with them and then jumps
/// to the function that `hook` returns, which so sees the real caller's return address, and no frame of ours.
#define BT_INTERPOSE_WITHOUT_FRAME(name, hook)                                   \
  asm(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
      ":\n.cfi_startproc\n"                                                      \
      "subq $24, %rsp\n.cfi_adjust_cfa_offset 24\n"                              \
      "movq %rdi, (%rsp)\nmovq %rsi, 8(%rsp)\nmovq %rdx, 16(%rsp)\n"             \
      "call " #hook                                                              \
      "\nmovq (%rsp), %rdi\nmovq 8(%rsp), %rsi\nmovq 16(%rsp), %rdx\n"           \
      "addq $24, %rsp\n.cfi_adjust_cfa_offset -24\n"                             \
      "jmp *%rax\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

}  // namespace bt::os::cpu
