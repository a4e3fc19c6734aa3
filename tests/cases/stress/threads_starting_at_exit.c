// Starts 256 threads, hands each the only pointer to a block, and exits at once. Some have not yet run
// their first instruction; of the rest, some have freed the block and ended. Nothing is lost.
// expect-leaked: 0 0
// expect-stdout: ok
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../scrub.h"

enum { THREADS = 256 };
struct job {
  int stays;
  char text[60];
};

static void* work(void* arg) {
  struct job* volatile job = arg;
  while (job->stays) pause();
  free(job);
  return NULL;
}

// On one processor, and with no preemption on wake-up, new threads queue behind their creator.
static void keep_new_threads_waiting(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

__attribute__((noinline)) static void start_threads(void) {
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, 128 << 10);
  pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
  for (int i = 0; i < THREADS; i++) {
    pthread_t thread;
    struct job* job = calloc(1, sizeof *job);
    CHECK(job);
    job->stays = i % 2;
    CHECK(pthread_create(&thread, &attr, work, job) == 0);
  }
  pthread_attr_destroy(&attr);
}

int main(void) {
  puts("ok");
  keep_new_threads_waiting();
  start_threads();
  scrub();
}
