// Frames that compilers seldom make. capture/maze.hpp says what each is.

.macro function name
  .globl \name
  .type \name, %function
\name:
.endm

.macro call_next
  mov x9, x0
  mov x0, x1
  blr x9
.endm

.text
.p2align 2

function call_from_odd_register_frame
  .cfi_startproc
  stp x19, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x19, -16
  .cfi_offset x30, -8
  mov x19, sp
  .cfi_def_cfa_register x19
  sub x9, x19, 128
  and sp, x9, -64
  call_next
  mov sp, x19
  ldp x19, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x19
  .cfi_restore x30
  ret
  .cfi_endproc

function call_from_expression_frame
  .cfi_startproc
  str x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x30, -16
  mov x10, sp
  sub x9, x10, 32
  and sp, x9, -32
  str x10, [sp, 8]
  .cfi_escape 0x0f, 5, 0x8f, 8, 0x06, 0x23, 16  // CFA = *(sp + 8) + 16
  call_next
  ldr x10, [sp, 8]
  mov sp, x10
  ldr x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x30
  ret
  .cfi_endproc

// Its record lies at the bottom of its frame, as gcc has it.
function call_without_tables
  stp x29, x30, [sp, -64]!
  mov x29, sp
  call_next
  ldp x29, x30, [sp], 64
  ret

function call_with_wrong_tables
  .cfi_startproc
  stp x29, x30, [sp, -16]!
  mov x29, x2
  .cfi_def_cfa x29, 16
  .cfi_offset x30, -8
  call_next
  ldp x29, x30, [sp], 16
  ret
  .cfi_endproc

.section .note.GNU-stack, "", %progbits
