// Frames that compilers seldom make. capture/maze.hpp says what each is.
.macro function name
  .globl \name
  .type \name, @function
\name:
.endm

.macro call_next
  movq %rdi, %rax
  movq %rsi, %rdi
  call *%rax
.endm

.text

function call_from_odd_register_frame
  .cfi_startproc
  pushq %rbx
  .cfi_def_cfa_offset 16
  .cfi_offset %rbx, -16
  movq %rsp, %rbx
  .cfi_def_cfa_register %rbx
  andq $-64, %rsp
  subq $128, %rsp
  call_next
  movq %rbx, %rsp
  popq %rbx
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc

function call_from_expression_frame
  .cfi_startproc
  movq %rsp, %rcx
  andq $-32, %rsp
  subq $32, %rsp
  movq %rcx, 8(%rsp)
  .cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8  // CFA = *(rsp + 8) + 8
  call_next
  movq 8(%rsp), %rsp
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc

function call_without_tables
  pushq %rbp
  movq %rsp, %rbp
  subq $48, %rsp
  call_next
  leave
  ret

function call_with_wrong_tables
  .cfi_startproc
  pushq %rbp
  movq %rdx, %rbp
  .cfi_def_cfa %rbp, 16
  call_next
  popq %rbp
  ret
  .cfi_endproc

.section .note.GNU-stack, "", @progbits
