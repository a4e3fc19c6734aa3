// A thread is still running at exit. It holds blocks only in its registers and its red zone.
// expect-leaked: 569 1
// expect-frame: lose_block
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../support/cpu.h"
#include "../scrub.h"

void* volatile sink;
volatile uintptr_t inverted[3];
volatile int ready;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(569);  // site
  sink = NULL;
}

__attribute__((noinline)) void allocate_inverted(void) {
  inverted[0] = ~(uintptr_t)malloc(1861);
  inverted[1] = ~(uintptr_t)malloc(2861);
  inverted[2] = ~(uintptr_t)malloc(3861);
}

static void* worker(void* unused) {
  allocate_inverted();
  scrub();
  hold_out_of_memory(inverted, &ready, SYS_sched_yield);
  return unused;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, worker, NULL)) return 2;
  while (!ready) usleep(1000);
  lose_block();
  scrub();
  return 0;
}
