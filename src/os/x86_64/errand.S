// The code of an errand, which os/errand.hpp describes. It is copied to another process, and runs wherever it is
// put. It is entered with the stack pointer at a Frame.
#include "os/errand_layout.h"
#include "os/x86_64/assembly.h"

#define FRAME_SIZE (FRAME_REGISTERS + 17 * 8)
#define RED_ZONE 128

// x87, SSE, AVX, AVX-512 and APX: all that a function may overwrite.
#define XSAVE_COMPONENTS 0x800e7
#define XSAVE_SIZE 16384


.macro vector_registers old_way, new_way
  \old_way (%rsp)
  cmpl $0, MAILBOX_FEATURES(%rbx)
  je 1f
  movl $XSAVE_COMPONENTS, %eax
  xorl %edx, %edx
  \new_way (%rsp)
1:
.endm

  .section .text.bt_errand, "ax", @progbits
  .globl bt_errand, bt_errand_has_file, bt_errand_leave, bt_errand_end
  .hidden bt_errand, bt_errand_has_file, bt_errand_leave, bt_errand_end

// rbp: the frame. r12: the file. rbx: the mailbox. r13: where errno is. r14 and r15: errno and dlerror's state.
bt_errand:
  movq %rsp, %rbp
  leaq .Lall_signals(%rip), %rsi
  leaq FRAME_MASK(%rbp), %rdx
  set_signal_mask
  leaq .Lfile_name(%rip), %rdi
  movl $1, %esi  // MFD_CLOEXEC
  kernel SYS_memfd_create
bt_errand_has_file:
  movl %eax, %r12d
  testl %eax, %eax
  js .Lleave
  movq FRAME_MAILBOX_OFFSET(%rbp), %r9
  testq %r9, %r9
  jz .Lclose
  xorl %edi, %edi
  movl $MAILBOX_SIZE, %esi
  movl $3, %edx   // PROT_READ | PROT_WRITE
  movl $1, %r10d  // MAP_SHARED
  movl %r12d, %r8d
  kernel SYS_mmap
  movq %rax, %rbx
  testq %rax, %rax
  js .Lclose

  leaq MAILBOX_SIZE - XSAVE_SIZE(%rbx), %rsp
  cld
  vector_registers fxsave64, xsave64
  call *MAILBOX_ERRNO_LOCATION(%rbx)
  movq %rax, %r13
  movl (%r13), %r14d
  addq MAILBOX_DLERROR_STATE(%rbx), %rax
  xorl %r15d, %r15d
  xchgq %r15, (%rax)

  movq MAILBOX_LOADER_LOCK(%rbx), %rdi
  call *MAILBOX_TRY_LOCK(%rbx)
  movl $LOADER_IS_BUSY, %esi
  testl %eax, %eax
  jnz .Lrestore
  leaq MAILBOX_BIAS(%rbx), %rax
  cmpq $0, (%rax)
  jne .Lenter
  // A thread in setuid waits for every other to take signal 33, and holds a lock meanwhile that dlopen needs.
  leaq .Lall_but_setxid(%rip), %rsi
  xorl %edx, %edx
  set_signal_mask
  leaq MAILBOX_PATH(%rbx), %rdi
  movl $2, %esi  // RTLD_NOW
  call *MAILBOX_DLOPEN(%rbx)  // Its result is a link_map, which begins with the bias.
  testq %rax, %rax
  jnz .Lenter
  call *MAILBOX_DLERROR(%rbx)
  jmp .Lanswer
.Lenter:
  movq (%rax), %rax
  addq MAILBOX_ENTRY(%rbx), %rax
  movq %rbx, %rdi
  movq %rbp, %rsi
  call *%rax

.Lanswer:
  xchgq %rax, %rsi
  testq %rsi, %rsi
  jz .Lunlock
  leaq MAILBOX_ANSWER(%rbx), %rdi
  movl $MAILBOX_ANSWER_SIZE - 1, %ecx
1:
  lodsb
  stosb
  testb %al, %al
  loopnz 1b

.Lunlock:
  movq MAILBOX_LOADER_LOCK(%rbx), %rdi
  call *MAILBOX_UNLOCK(%rbx)
  movl $ANSWERED, %esi

.Lrestore:
  movl %r14d, (%r13)
  addq MAILBOX_DLERROR_STATE(%rbx), %r13
  movq %r15, (%r13)
  vector_registers fxrstor64, xrstor64
  movq %rbp, %rsp
  movl %esi, MAILBOX_PROGRESS(%rbx)
  movq %rbx, %rdi
  movl $MAILBOX_SIZE, %esi
  kernel SYS_munmap
.Lclose:
  movl %r12d, %edi
  kernel SYS_close
.Lleave:
  jmp *FRAME_LEAVE(%rbp)

// To an unwinder this is a signal frame, whose CFA is the thread's own stack pointer.
#define SAVED r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi
bt_errand_leave:
  .cfi_startproc
  .cfi_signal_frame
  .cfi_def_cfa_offset FRAME_SIZE + RED_ZONE
  .set place, FRAME_REGISTERS - FRAME_SIZE - RED_ZONE
  .irp saved, SAVED
  .cfi_offset %\saved, place
  .set place, place + 8
  .endr
  .cfi_offset %rip, place + 8
  leaq FRAME_MASK(%rbp), %rsi
  xorl %edx, %edx
  set_signal_mask
  addq $FRAME_REGISTERS, %rsp
  .cfi_adjust_cfa_offset -FRAME_REGISTERS
  .irp saved, SAVED
  popq %\saved
  .cfi_adjust_cfa_offset -8
  .cfi_same_value %\saved
  .endr
  popfq
  .cfi_adjust_cfa_offset -8
  ret $RED_ZONE
  .cfi_endproc

.Lall_signals:
  .quad -1
.Lall_but_setxid:
  .quad ~(1 << 32)
.Lfile_name:
  .asciz "libbacktrack_preload.so"
bt_errand_end:

