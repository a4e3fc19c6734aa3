#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define CPU_NAME "aarch64"
#define INSTRUCTION_ALIGNMENT 4
#define LOADER_NAME "ld-linux-aarch64.so.1"

#define FIRST_GLIBC_VERSION "GLIBC_2.17"

#define PAUSE_CALL SYS_ppoll
#define FORK_CALL SYS_clone

#define CALLEE_SAVED "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "d8", "d9", "d10"

static inline long raw_call(long number, long a, long b, long c, long d) {
  __asm__ volatile("mov x8, %0\n mov x0, %1\n mov x1, %2\n mov x2, %3\n mov x3, %4\n svc 0\n mov %0, x0"
                   : "+r"(number)
                   : "r"(a), "r"(b), "r"(c), "r"(d)
                   : "x0", "x1", "x2", "x3", "x8", "cc", "memory");
  return number;
}

// There is no red zone, so the third goes to the upper half of the last vector register.
static inline void hold_out_of_memory(const volatile uintptr_t* inverted, volatile int* ready, long call) {
  __asm__ volatile(
      "ldr x28, [%1]\n mvn x28, x28\n"
      "ldr x0, [%1, 8]\n mvn x0, x0\n fmov d9, x0\n"
      "ldr x0, [%1, 16]\n mvn x0, x0\n mov v31.d[1], x0\n"
      "mov w0, 1\n str w0, %0\n"
      "1: mov x0, 0\n mov x1, 0\n mov x2, 0\n mov x3, 0\n mov x8, %2\n svc 0\n b 1b"
      : "=m"(*ready)
      : "r"(inverted), "r"(call)
      : "x0", "x1", "x2", "x3", "x8", "x28", "v9", "v31", "memory");
}

#define EXIT_HOLDING(inverted) \
  __asm__ volatile("ldr x0, %0\n mvn x0, x0\n fmov d12, x0\n mov x0, 0\n bl exit" : : "m"(inverted) : "x0", "x30")

static inline size_t sleep_between(const void* loaded, const struct timespec* time, void* stored) {
  long result = 0;
#define EACH_VECTOR(what) \
  ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" what "\n.endr\n"
  __asm__ volatile(
      EACH_VECTOR("ldr q\\n, [%1, \\n*16]") "mov x0, %2\n mov x1, 0\n mov x8, 101\n svc 0\n mov %0, x0\n"  //
      EACH_VECTOR("str q\\n, [%3, \\n*16]")
      : "=&r"(result)
      : "r"(loaded), "r"(time), "r"(stored)
      : "x0", "x1", "x8", "memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12",
        "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28",
        "v29", "v30", "v31");
  return result == 0 ? 512 : 0;
}

#define TAG_BITS ((uintptr_t)0xff << 56)

#define BODY_THAT_CALLS(callee)                                                            \
  "hint 34\nstr x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x30, -16\nbl " callee \
  "\nldr x30, [sp], 16\n.cfi_def_cfa_offset 0\n.cfi_restore x30\nret\n"

#define CODE_THAT_SWITCHES_STACKS                   \
  "\xfd\x7b\xbe\xa9" /* stp x29, x30, [sp, -32]! */ \
  "\xf3\x0b\x00\xf9" /* str x19, [sp, 16] */        \
  "\xf3\x03\x00\x91" /* mov x19, sp */              \
  "\x5f\x00\x00\x91" /* mov sp, x2 */               \
  "\xfd\x03\x02\xaa" /* mov x29, x2 */              \
  "\x20\x00\x3f\xd6" /* blr x1 */                   \
  "\x7f\x02\x00\x91" /* mov sp, x19 */              \
  "\x00\x00\x80\xd2" /* mov x0, 0 */                \
  "\xf3\x0b\x40\xf9" /* ldr x19, [sp, 16] */        \
  "\xfd\x7b\xc2\xa8" /* ldp x29, x30, [sp], 32 */   \
  "\xc0\x03\x5f\xd6" /* ret */

#define INSTRUCTION(word) (word) & 0xff, (word) >> 8 & 0xff, (word) >> 16 & 0xff, (word) >> 24
#define GENERATED_CODE(size)                                                       \
  {                                                                                \
      INSTRUCTION(0xd10003ffLL | ((size) + 16) << 10), /* sub sp, sp, size + 16 */ \
      INSTRUCTION(0xa9007bfd),                         /* stp x29, x30, [sp] */    \
      INSTRUCTION(0xd280001d),                         /* mov x29, 0 */            \
      INSTRUCTION(0xaa0003e2),                         /* mov x2, x0 */            \
      INSTRUCTION(0xaa0103e0),                         /* mov x0, x1 */            \
      INSTRUCTION(0xd63f0040),                         /* blr x2 */                \
      INSTRUCTION(0xa9407bfd),                         /* ldp x29, x30, [sp] */    \
      INSTRUCTION(0x910003ffLL | ((size) + 16) << 10), /* add sp, sp, size + 16 */ \
      INSTRUCTION(0xd65f03c0)                          /* ret */                   \
  }
#define GENERATED_FACTORS {4, 0x78, 30}
#define GENERATED_FIRST_RULES {0x0c, 31, 0, 0, 0, 0, 0}
#define GENERATED_RULES(size) {0x42, 0x0e, (size) + 16, 0x9d, (size) / 8 + 2, 0x9e, (size) / 8 + 1, 0, 0, 0, 0}
