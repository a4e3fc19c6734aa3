#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

// The names of the processor and of its loader, as Debian and backtrack have them.
#define CPU_NAME "x86_64"
#define INSTRUCTION_ALIGNMENT 1
#define LOADER_NAME "ld-linux-x86-64.so.2"

#define FIRST_GLIBC_VERSION "GLIBC_2.2.5"

// The system calls behind pause and fork. The first takes arguments of zero.
#define PAUSE_CALL SYS_pause
#define FORK_CALL SYS_fork

#define CALLEE_SAVED "rbx", "r12", "r13", "r14", "r15"

// A system call that no library sees.
static inline long raw_call(long number, long a, long b, long c, long d) {
  __asm__ volatile("mov %4, %%r10\n syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(d)
                   : "rcx", "r10", "r11", "memory");
  return number;
}

// Keeps the complements of three words, and nowhere but in a general register, in a vector register, and in the red
// zone. Then it sets `ready`, and makes that system call for ever.
static inline void hold_out_of_memory(const volatile uintptr_t* inverted, volatile int* ready, long call) {
  __asm__ volatile(
      "movq (%1), %%r15\n notq %%r15\n"
      "movq 8(%1), %%rax\n notq %%rax\n movq %%rax, %%xmm9\n"
      "movq 16(%1), %%rax\n notq %%rax\n movq %%rax, -64(%%rsp)\n"
      "movl $1, %0\n"
      "1: movq %2, %%rax\n syscall\n jmp 1b"
      : "=m"(*ready)
      : "r"(inverted), "r"(call)
      : "rax", "rcx", "r11", "r15", "xmm9", "memory");
}

// Calls `exit` with the complement of a word in a register that calls preserve: a vector register, if there is such.
#define EXIT_HOLDING(inverted)                                                                          \
  __asm__ volatile("movq %0, %%r14\n notq %%r14\n andq $-16, %%rsp\n xorl %%edi, %%edi\n call exit@plt" \
                   :                                                                                    \
                   : "m"(inverted))

// Makes a nanosleep between loading the vector registers and storing them. Returns how many bytes they hold, or 0 if
// the sleep failed.
static inline size_t sleep_between(const void* loaded, const struct timespec* time, void* stored) {
  long result = 0;
#define EACH_VECTOR(what) ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" what "\n.endr\n"
#define SLEEP_BETWEEN(load, store)                                                                                   \
  __asm__ volatile(EACH_VECTOR(load) "mov $35, %%eax\nsyscall\n" EACH_VECTOR(store)                                  \
                   : "=&a"(result)                                                                                   \
                   : "D"(time), "S"(0L), "b"(loaded), "d"(stored)                                                    \
                   : "rcx", "r11", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                     "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
  if (__builtin_cpu_supports("avx")) {
    SLEEP_BETWEEN("vmovdqu \\n*32(%%rbx), %%ymm\\n", "vmovdqu %%ymm\\n, \\n*32(%%rdx)");
    return result == 0 ? 512 : 0;
  }
  SLEEP_BETWEEN("movdqu \\n*16(%%rbx), %%xmm\\n", "movdqu %%xmm\\n, \\n*16(%%rdx)");
  return result == 0 ? 256 : 0;
}

// The bits of a pointer that loads and stores pass over.
#define TAG_BITS ((uintptr_t)0)

// The body of a function that calls another, with its unwind table.
#define BODY_THAT_CALLS(callee) \
  "push %rax\n.cfi_adjust_cfa_offset 8\ncall " callee "\npop %rax\n.cfi_adjust_cfa_offset -8\nret\n"

// The code of `void f(argument, function, top)`, which calls `function(argument)` with both its stack pointer and its
// frame pointer at `top`.
#define CODE_THAT_SWITCHES_STACKS         \
  "\x55\x53"     /* push rbp; push rbx */ \
  "\x48\x89\xe3" /* mov rbx, rsp */       \
  "\x48\x89\xd4" /* mov rsp, rdx */       \
  "\x48\x89\xd5" /* mov rbp, rdx */       \
  "\xff\xd6"     /* call rsi */           \
  "\x48\x89\xdc" /* mov rsp, rbx */       \
  "\x31\xc0"     /* xor eax, eax */       \
  "\x5b\x5d\xc3" /* pop rbx; pop rbp; ret */

// The code of `void f(next, argument)`, which calls `next(argument)` from a frame with no frame pointer. `size` is a
// multiple of 16 below 112. Then the parts of its unwind table: the CIE's factors and column, its rules, and the FDE's.
#define GENERATED_CODE(size) \
  {0x48, 0x83, 0xec, (size) + 8, 0x48, 0x89, 0xf8, 0x48, 0x89, 0xf7, 0xff, 0xd0, 0x48, 0x83, 0xc4, (size) + 8, 0xc3}
#define GENERATED_FACTORS {1, 0x78, 16}
#define GENERATED_FIRST_RULES {0x0c, 7, 8, 0x90, 1, 0, 0}
#define GENERATED_RULES(size) {0x44, 0x0e, (size) + 16, 0x4c, 0x0e, 8, 0, 0, 0, 0, 0}
