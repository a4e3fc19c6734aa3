// Children exit from a timer's handler, which interrupts malloc, realloc or free at some instruction or other. The
// blocks being resized hold the only pointers to others.
// expect-leaked: 0 0
// expect-leaked-in-all: 150000 30
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

static void** volatile tables[2];

static void leave(int number) { _exit(0); }

static void churn_until_interrupted(int microseconds) {
  lose(5000);  // No block below is of its size class, so no interrupted call has its slab in a register.
  for (int i = 0; i < 2; i++) *(tables[i] = malloc(8)) = malloc(40);
  signal(SIGALRM, leave);
  // First calls leave stale registers deep in the stack, where the unwritten parts of a signal's frame would show them.
  setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
  void* volatile first = malloc(2000);
  free(realloc(first, 11000));
  scrub();
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
  for (unsigned i = 0;; i++) {
    tables[0] = realloc(tables[0], 8 + i % 900);
    tables[1] = realloc(tables[1], 2000 + i % 50 * 9000);
    void* volatile passing = malloc(i % 3000);
    free(passing);
  }
}

int main(void) {
  for (int i = 0; i < 30; i++) {
    int status;
    if (fork() == 0) churn_until_interrupted(1000 + 137 * i);
    CHECK(wait(&status) > 0 && status == 0);
  }
}
