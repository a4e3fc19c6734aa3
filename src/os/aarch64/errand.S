// The code of an errand, which os/errand.hpp describes. It is copied to another process, and runs wherever it is
// put. It is entered with the stack pointer at a Frame.

#include "os/aarch64/assembly.h"
#include "os/errand_layout.h"

// These follow SavedRegisters, in traced.hpp.
#define FRAME_KEEPS_DEADLINE FRAME_REGISTERS
#define FRAME_CONTEXT (FRAME_REGISTERS + 128)
#define CONTEXT_MASK 40
#define CONTEXT_X(number) (184 + 8 * number)
#define CONTEXT_SP CONTEXT_X(31)
#define CONTEXT_PC CONTEXT_X(32)
#define CONTEXT_FLAGS CONTEXT_X(33)
#define CONTEXT_VECTORS 464

  .section .text.bt_errand, "ax", %progbits
  .p2align 2
  .irp label, bt_errand, bt_errand_has_file, bt_errand_leave, bt_errand_end
  .globl \label
  .hidden \label
  .endr

// x19: the frame. x20: the file. x21: the mailbox. x22: where errno is. x23 and x24: errno and dlerror's state.
// x25: where that state is.
bt_errand:
  mov x19, sp
  adr x1, .Lall_signals
  add x2, x19, FRAME_MASK
  set_signal_mask
  adr x0, .Lfile_name
  mov x1, 1  // MFD_CLOEXEC
  kernel SYS_memfd_create
bt_errand_has_file:
  mov x20, x0
  tbnz x0, 63, .Lleave
  ldr x5, [x19, FRAME_MAILBOX_OFFSET]
  cbz x5, .Lclose
  mov x0, 0
  mov x1, MAILBOX_SIZE
  mov x2, 3  // PROT_READ | PROT_WRITE
  mov x3, 1  // MAP_SHARED
  mov x4, x20
  kernel SYS_mmap
  mov x21, x0
  tbnz x0, 63, .Lclose

  add sp, x21, MAILBOX_SIZE
  mov x29, 0
  ldr x9, [x21, MAILBOX_ERRNO_LOCATION]
  blr x9
  mov x22, x0
  ldr w23, [x22]
  ldr x25, [x21, MAILBOX_DLERROR_STATE]
  add x25, x22, x25
  ldr x24, [x25]
  str xzr, [x25]

  ldp x0, x9, [x21, MAILBOX_LOADER_LOCK]  // And MAILBOX_TRY_LOCK.
  blr x9
  mov w1, LOADER_IS_BUSY
  cbnz w0, .Lrestore
  ldr x9, [x21, MAILBOX_BIAS]
  cbnz x9, .Lenter
  // A thread in setuid waits for every other to take signal 33, and holds a lock meanwhile that dlopen needs.
  adr x1, .Lall_but_setxid
  mov x2, 0
  set_signal_mask
  add x0, x21, MAILBOX_PATH
  mov w1, 2  // RTLD_NOW
  ldr x9, [x21, MAILBOX_DLOPEN]
  blr x9
  cbnz x0, .Lloaded
  ldr x9, [x21, MAILBOX_DLERROR]
  blr x9
  b .Lanswer
.Lloaded:
  ldr x9, [x0]  // A link_map begins with the bias.
.Lenter:
  ldr x10, [x21, MAILBOX_ENTRY]
  add x9, x9, x10
  mov x0, x21
  mov x1, x19
  blr x9

.Lanswer:
  cbz x0, .Lunlock
  add x1, x21, MAILBOX_ANSWER
  mov x2, MAILBOX_ANSWER_SIZE - 1
1:
  ldrb w3, [x0], 1
  strb w3, [x1], 1
  subs x2, x2, 1
  ccmp w3, 0, 4, ne
  b.ne 1b

.Lunlock:
  ldr x0, [x21, MAILBOX_LOADER_LOCK]
  ldr x9, [x21, MAILBOX_UNLOCK]
  blr x9
  mov w1, ANSWERED

.Lrestore:
  str w23, [x22]
  str x24, [x25]
  mov sp, x19
  add x0, x21, MAILBOX_PROGRESS
  stlr w1, [x0]  // After the answer.
  mov x0, x21
  mov x1, MAILBOX_SIZE
  kernel SYS_munmap
.Lclose:
  mov x0, x20
  kernel SYS_close
.Lleave:
  ldr x9, [x19, FRAME_LEAVE]
  br x9

bt_errand_leave:
  JUMP_PAD
  add x0, x19, FRAME_CONTEXT
  ldr x9, [x19, FRAME_MASK]
  str x9, [x0, CONTEXT_MASK]
  ldr x9, [x19, FRAME_KEEPS_DEADLINE]
  cbnz x9, .Lresume
  add sp, x19, FRAME_REGISTERS
  kernel SYS_rt_sigreturn

// [[noreturn]] void bt_resume_system_call(const ucontext_t* context)
// Goes to a restart_syscall without sigreturn. That call takes no argument, so x0 is ours to use. From
// bt_resume_unblocked on, another signal can come. Until bt_resume_jump, its handler finds `context` at the stack
// pointer. Signal handlers use this too, and it stands here to be part of the copy.
  .irp label, bt_resume_system_call, bt_resume_unblocked, bt_resume_jump
  .globl \label
  .hidden \label
  .endr
  .type bt_resume_system_call, %function
bt_resume_system_call:
.Lresume:
  .cfi_startproc
  .cfi_signal_frame
  .cfi_return_column x0
  CALL_PAD
  mov sp, x0
  .cfi_offset x0, CONTEXT_PC
  .irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  .cfi_offset \number, 184 + 8 * \number
  .endr
  add x0, sp, CONTEXT_VECTORS
  ldp w1, w2, [x0, 8]
  msr fpsr, x1
  msr fpcr, x2
  add x0, x0, 16
  ld1 {v0.16b - v3.16b}, [x0], 64
  ld1 {v4.16b - v7.16b}, [x0], 64
  ld1 {v8.16b - v11.16b}, [x0], 64
  ld1 {v12.16b - v15.16b}, [x0], 64
  ld1 {v16.16b - v19.16b}, [x0], 64
  ld1 {v20.16b - v23.16b}, [x0], 64
  ld1 {v24.16b - v27.16b}, [x0], 64
  ld1 {v28.16b - v31.16b}, [x0]
  add x1, sp, CONTEXT_MASK
  mov x2, 0
  set_signal_mask
bt_resume_unblocked:
  ldr x1, [sp, CONTEXT_FLAGS]
  and x1, x1, 0xf0000000
  msr nzcv, x1
  .irp number, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
  ldr x\number, [sp, 184 + 8 * \number]
  .endr
  ldp x8, x0, [sp, CONTEXT_SP]  // And CONTEXT_PC.
  mov sp, x8
bt_resume_jump:
  .irp number, 0, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  .cfi_restore \number
  .endr
  mov x8, SYS_restart_syscall
  ret x0
  .cfi_endproc
  .size bt_resume_system_call, . - bt_resume_system_call

.Lall_signals:
  .quad -1
.Lall_but_setxid:
  .quad ~(1 << 32)
.Lfile_name:
  .asciz "libbacktrack_preload.so"
bt_errand_end:
