// Two threads free the same pointer at the same moment, 60 times: exactly 60 frees are bad.
// glibc survives only because each size is used once and the threads never end.
// expect-leaked: 368 1
// expect-bad-frees: double-free 60
// expect-stdout: ok
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

enum { ROUNDS = 60 };
static void* volatile blocks[ROUNDS];
static atomic_int arrivals, finished;

static void meet(int round) {
  arrivals++;
  for (unsigned spins = 1; arrivals < 2 * (round + 1); spins++)
    if (spins % 20000 == 0) sched_yield();
}

static void* free_all(void* arg) {
  for (int round = 0; round < ROUNDS; round++) {
    void* block = blocks[round];
    meet(round);
    free(block);
  }
  finished++;
  for (;;) pause();
  return arg;
}

int main(void) {
  lose_block(368);
  for (int round = 0; round < ROUNDS; round++) CHECK((blocks[round] = malloc(32 + 16 * round)));
  for (int i = 0; i < 2; i++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, free_all, NULL) == 0);
  }
  while (finished < 2) usleep(1000);
  scrub();
  puts("ok");
}
