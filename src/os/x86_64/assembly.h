// What both files of assembly need.
// clang-format off
#include <sys/syscall.h>

.macro kernel name
  movl $\name, %eax
  syscall
.endm

// The new mask is at rsi, and the old one goes to rdx.
.macro set_signal_mask
  movl $2, %edi  // SIG_SETMASK
  movl $8, %r10d
  kernel SYS_rt_sigprocmask
.endm

.section .note.GNU-stack, "", @progbits
