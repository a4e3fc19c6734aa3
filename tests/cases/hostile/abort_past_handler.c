// The program's handler for SIGABRT returns, so abort goes on to reset it and raise the signal again.
// expect-leaked: 104 1
// expect-exit: 134
// expect-stdout: heard
// expect-crash: give_up
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "../lose.h"

static void hear(int number) { write(1, "heard\n", 6); }

__attribute__((noinline)) void give_up(void) { abort(); }

int main(void) {
  signal(SIGABRT, hear);
  raise(SIGABRT);
  lose(104);
  give_up();
}
