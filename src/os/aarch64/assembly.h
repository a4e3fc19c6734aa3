// What both files of assembly need.
// clang-format off
#include <sys/syscall.h>

// Landing pads for a call and for a jump, and the signing of the return address, in forms that any assembler takes.
#define CALL_PAD hint 34
#define JUMP_PAD hint 36
#define SIGN_RETURN hint 25; .cfi_negate_ra_state
#define CHECK_RETURN hint 29; .cfi_negate_ra_state

.macro kernel name
  mov x8, \name
  svc 0
.endm

// The new mask is at x1, and the old one goes to x2.
.macro set_signal_mask
  mov x0, 2  // SIG_SETMASK
  mov x3, 8
  kernel SYS_rt_sigprocmask
.endm

// A library is guarded only if all its files say that they have landing pads, and sign their return addresses.
.section .note.gnu.property, "a"
.p2align 3
.long 4, 16, 5
.asciz "GNU"
.long 0xc0000000, 4, 3, 0

.section .note.GNU-stack, "", %progbits
