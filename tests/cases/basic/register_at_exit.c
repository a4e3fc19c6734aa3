// The caller of exit holds a block only in a register.
// expect-leaked: 571 1
#include <stdint.h>

#include "../../support/cpu.h"
#include "../lose.h"

volatile uintptr_t inverted;

__attribute__((noinline)) static void allocate_inverted(void) { inverted = ~(uintptr_t)malloc(1571); }

int main(void) {
  allocate_inverted();
  lose(571);
  EXIT_HOLDING(inverted);
}
