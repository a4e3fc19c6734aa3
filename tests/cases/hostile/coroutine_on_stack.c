// It exits from a coroutine whose stack is an array in main's frame. The frames below that array are suspended, not
// dead.
// expect-leaked: 115 1
// expect-frame: coroutine
#define _GNU_SOURCE
#include <stdlib.h>
#include <ucontext.h>

#include "../lose.h"

static ucontext_t suspended, running;

static void coroutine(void) {
  lose(115);
  exit(0);
}

__attribute__((noinline)) static void hold_and_switch(void) {
  void* volatile held = malloc(1001);
  swapcontext(&suspended, &running);
  free(held);
}

int main(void) {
  char stack[100000];
  getcontext(&running);
  running.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&running, coroutine, 0);
  hold_and_switch();
}
