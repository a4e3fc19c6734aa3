// A function that has returned left copies of a lost pointer all over the dead part of the
// stack. The frames of exit() are then laid over them without overwriting every slot.
// expect-leaked: 1931 1
// expect-frame: litter_stack
#include <stdlib.h>

__attribute__((noinline, zero_call_used_regs("all"))) void litter_stack(void) {
  void* volatile copies[2048];
  copies[0] = malloc(1931);  // site
  for (int i = 1; i < 2048; i++) copies[i] = copies[0];
}

int main(void) {
  litter_stack();
  exit(0);
}
