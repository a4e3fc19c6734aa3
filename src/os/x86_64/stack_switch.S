// The few functions that cannot be written in C++, since they change the stack pointer.
#include <sys/syscall.h>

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

// [[noreturn]] void bt_resume_system_call(const mcontext_t* context, uint64_t vector_components)
// Goes back to the syscall instruction that a signal interrupted, without sigreturn. That instruction overwrites rcx
// and r11, so they are ours to use.
function bt_resume_system_call
bt_resume_system_call:
  movq %rdi, %r11
  movq 184(%r11), %rcx
  movl %esi, %eax
  shrq $32, %rsi
  movl %esi, %edx
  xrstor64 (%rcx)
  pushq 136(%r11)
  popfq
  movq 0(%r11), %r8
  movq 8(%r11), %r9
  movq 16(%r11), %r10
  movq 32(%r11), %r12
  movq 40(%r11), %r13
  movq 48(%r11), %r14
  movq 56(%r11), %r15
  movq 64(%r11), %rdi
  movq 72(%r11), %rsi
  movq 80(%r11), %rbp
  movq 88(%r11), %rbx
  movq 96(%r11), %rdx
  movq 104(%r11), %rax
  movq 128(%r11), %rcx
  movq 120(%r11), %rsp
  jmp *%rcx
  .size bt_resume_system_call, . - bt_resume_system_call

.section .note.GNU-stack, "", @progbits
