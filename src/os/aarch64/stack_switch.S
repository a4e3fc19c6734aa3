// The few functions that cannot be written in C++, since they change the stack pointer or must be known by their frames.

#include "os/aarch64/assembly.h"

.macro function name
  .section .text.\name, "ax", %progbits
  .p2align 2
  .globl \name
  .hidden \name
  .type \name, %function
.endm

.macro enter size
  SIGN_RETURN
  stp x29, x30, [sp, -\size]!
  .cfi_def_cfa_offset \size
  .cfi_offset x29, -\size
  .cfi_offset x30, 8 - \size
  mov x29, sp
.endm

.macro leave size
  ldp x29, x30, [sp], \size
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  CHECK_RETURN
  ret
.endm

// void bt_call_on_stack(void* argument, void (*function)(void*), Address top)
function bt_call_on_stack
bt_call_on_stack:
  .cfi_startproc
  enter 16
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  leave 16
  .cfi_endproc
  .size bt_call_on_stack, . - bt_call_on_stack

// long bt_call_keeping(const Address arguments[7], Address function, Address kept)
function bt_call_keeping
  .globl bt_kept_until
  .hidden bt_kept_until
bt_call_keeping:
  .cfi_startproc
  enter 32
  str x2, [sp, 16]
  mov x7, x1
  ldr x6, [x0, 48]
  ldp x4, x5, [x0, 32]
  ldp x2, x3, [x0, 16]
  ldp x0, x1, [x0]
  blr x7
bt_kept_until:
  leave 32
  .cfi_endproc
  .size bt_call_keeping, . - bt_call_keeping

// long bt_clone(unsigned long flags, Address top, int (*function)(void*), void* argument)
function bt_clone
bt_clone:
  .cfi_startproc
  CALL_PAD
  mov x9, x2
  mov x10, x3
  kernel SYS_clone
  cbz x0, 1f
  ret
1:
  .cfi_undefined x30
  mov x29, 0
  mov x0, x10
  blr x9
  kernel SYS_exit
  .cfi_endproc
  .size bt_clone, . - bt_clone

// Unwinders and debuggers know these very instructions as a signal frame, provided that no unwind table covers them or
// the one before.
function bt_return_from_signal
  nop
bt_return_from_signal:
  kernel SYS_rt_sigreturn
  .size bt_return_from_signal, . - bt_return_from_signal

// Stands in for the svc instruction of a pause or sigsuspend. It is entered with all signals blocked, the mask to wait
// with in x0, and the mask to go on with in x1. x8 has the address after that instruction, under the value of x1.
function bt_suspend_again
  .globl bt_suspend_woken
  .hidden bt_suspend_woken
bt_suspend_again:
  .cfi_startproc
  .cfi_return_column x8
  stp x0, x1, [sp, -48]!
  .cfi_def_cfa_offset 48
  stp x2, x3, [sp, 16]
  and x2, x8, (1 << 56) - 1
  lsr x3, x8, 56
  stp x2, x3, [sp, 32]
  .cfi_offset x8, -16
  mov x0, sp
  mov x1, 8
  kernel SYS_rt_sigsuspend
bt_suspend_woken:
  add x1, sp, 8
  mov x2, 0
  set_signal_mask
  ldp x2, x3, [sp, 16]
  ldp x8, x1, [sp, 32]
  add sp, sp, 48
  .cfi_def_cfa_offset 0
  .cfi_restore x8
  mov x0, -4  // EINTR. As x8 is not a call's number, no handler will take it for a call to resume.
  ret x8
  .cfi_endproc
  .size bt_suspend_again, . - bt_suspend_again
