// Two live threads each give a heap block to sigaltstack and keep no pointer to it: the kernel
// has the only one, and the block is in use. A third signal stack was replaced, and is lost.
// expect-leaked: 65552 1
// expect-stdout: ok
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../scrub.h"

static atomic_int ready;

__attribute__((noinline, zero_call_used_regs("all"))) static void install_signal_stack(size_t size) {
  stack_t stack = {.ss_sp = malloc(size), .ss_size = size};
  CHECK(stack.ss_sp && sigaltstack(&stack, NULL) == 0);
  explicit_bzero(&stack, sizeof stack);
}

static void* worker(void* arg) {
  install_signal_stack(80000);
  scrub();
  ready = 1;
  for (;;) pause();
  return arg;
}

int main(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
  while (!ready) usleep(1000);
  install_signal_stack(65552);
  install_signal_stack(70000);
  scrub();
  puts("ok");
}
