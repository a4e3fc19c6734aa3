// A timer fires every 200 microseconds, without SA_RESTART, and is still running at exit, so any call
// that waits can fail with EINTR. There are threads to stop, and 512 different stacks to report.
// expect-leaked: 20480 512
// expect-frame: left
// expect-frame: right
// expect-stdout: ok
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "../check.h"
#include "../scrub.h"

enum { DEPTH = 9, THREADS = 4 };
static void* volatile sink;
static volatile unsigned left_turns, right_turns;
static atomic_int ticks, ready;

static void left(unsigned path, int depth);
static void right(unsigned path, int depth);

static inline __attribute__((always_inline)) void step(unsigned path, int depth) {
  if (depth == DEPTH)
    sink = calloc(1, 40);  // site
  else
    (path >> depth & 1 ? right : left)(path, depth + 1);
}

// The counters keep the two functions distinct and their calls out of tail position.
__attribute__((noinline)) static void left(unsigned path, int depth) {
  step(path, depth);
  left_turns++;
}

__attribute__((noinline)) static void right(unsigned path, int depth) {
  step(path, depth);
  right_turns++;
}

static void* hold(void* arg) {
  void* volatile block = malloc(1000);
  ready++;
  while (block) pause();
  return arg;
}

static void on_tick(int number) {
  (void)number;
  ticks++;
}

int main(void) {
  // The threads inherit a mask that leaves every tick to the thread that exits.
  sigset_t tick;
  sigemptyset(&tick);
  sigaddset(&tick, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &tick, NULL);
  for (int i = 0; i < THREADS; i++) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, hold, NULL) == 0);
  }
  pthread_sigmask(SIG_UNBLOCK, &tick, NULL);

  for (unsigned path = 0; path < 1 << DEPTH; path++) step(path, 0);
  sink = NULL;
  scrub();
  CHECK(puts("ok") >= 0 && fflush(stdout) == 0);

  CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL) == 0);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL) == 0);
  while (ticks < 100 || ready < THREADS) pause();
}
