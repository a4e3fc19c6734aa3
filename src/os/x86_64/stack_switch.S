// The few functions that cannot be written in C++, since they change the stack pointer.
#include "os/x86_64/assembly.h"

.macro function name
  .section .text.\name, "ax", @progbits
  .globl \name
  .hidden \name
  .type \name, @function
.endm

// void bt_call_on_stack(void* argument, void (*function)(void*), Address top)
function bt_call_on_stack
bt_call_on_stack:
  .cfi_startproc
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  movq %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size bt_call_on_stack, . - bt_call_on_stack

// long bt_clone(unsigned long flags, Address top, int (*function)(void*), void* argument)
// The child runs `function` on the stack at `top`, and exits with its result. Unlike clone(3), it leaves errno alone.
function bt_clone
bt_clone:
  .cfi_startproc
  movq %rdx, %r8
  movq %rcx, %r9
  movl $SYS_clone, %eax
  syscall
  testq %rax, %rax
  jz 1f
  ret
1:
  .cfi_undefined %rip
  movq %r9, %rdi
  call *%r8
  movl %eax, %edi
  movl $SYS_exit, %eax
  syscall
  .cfi_endproc
  .size bt_clone, . - bt_clone

// Where a handler that was installed without glibc returns to. Unwinders and debuggers know these very bytes as a
// signal frame, provided that no unwind table covers them or the byte before.
function bt_return_from_signal
  nop
bt_return_from_signal:
  movq $SYS_rt_sigreturn, %rax
  syscall
  .size bt_return_from_signal, . - bt_return_from_signal

// [[noreturn]] void bt_resume_system_call(const ucontext_t* context, uint64_t vector_components)
// Goes back to the syscall instruction that a signal interrupted, without sigreturn. That instruction overwrites rcx
// and r11, so they are ours to use. From bt_resume_unblocked on, another signal can come. Until bt_resume_jump, its
// handler finds `context` by rounding the stack pointer up to 16.
#define GREG(index) (40 + 8 * index)(%rsp)
function bt_resume_system_call
  .globl bt_resume_unblocked, bt_resume_jump
  .hidden bt_resume_unblocked, bt_resume_jump
bt_resume_system_call:
  movq %rdi, %rsp
  movq GREG(23), %rcx
  movl %esi, %eax
  shrq $32, %rsi
  movl %esi, %edx
  xrstor64 (%rcx)
  leaq 296(%rsp), %rsi
  xorl %edx, %edx
  set_signal_mask
bt_resume_unblocked:
  pushq GREG(17)
  popfq
  movq GREG(0), %r8
  movq GREG(1), %r9
  movq GREG(2), %r10
  movq GREG(4), %r12
  movq GREG(5), %r13
  movq GREG(6), %r14
  movq GREG(7), %r15
  movq GREG(8), %rdi
  movq GREG(9), %rsi
  movq GREG(10), %rbp
  movq GREG(11), %rbx
  movq GREG(12), %rdx
  movq GREG(13), %rax
  movq GREG(16), %rcx
  movq GREG(15), %rsp
bt_resume_jump:
  jmp *%rcx
  .size bt_resume_system_call, . - bt_resume_system_call

// Stands in for the syscall instruction of a pause or sigsuspend. It is entered with all signals blocked, the mask to
// wait with in rax, the mask to go on with in r11, and the address after that instruction in rcx.
function bt_suspend_again
  .globl bt_suspend_woken
  .hidden bt_suspend_woken
bt_suspend_again:
  .cfi_startproc
  .cfi_def_cfa_offset 0
  .cfi_register %rip, %rcx
  leaq -128(%rsp), %rsp  // The red zone.
  .cfi_adjust_cfa_offset 128
  .irp saved, rcx, r10, rdx, rsi, rdi, r11, rax
  pushq %\saved
  .cfi_adjust_cfa_offset 8
  .endr
  .cfi_offset %rip, -136
  movq %rsp, %rdi
  movl $8, %esi
  movl $SYS_rt_sigsuspend, %eax
  syscall
bt_suspend_woken:
  leaq 8(%rsp), %rsi
  xorl %edx, %edx
  set_signal_mask
  .irp saved, rax, r11, rdi, rsi, rdx, r10, r11
  popq %\saved
  .cfi_adjust_cfa_offset -8
  .endr
  .cfi_register %rip, %r11
  leaq 128(%rsp), %rsp
  .cfi_adjust_cfa_offset -128
  movq $-4, %rax  // EINTR. As rcx is not the address that this goes to, no handler will take it for a call to resume.
  jmp *%r11
  .cfi_endproc
  .size bt_suspend_again, . - bt_suspend_again

