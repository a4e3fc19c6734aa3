// At exit, threads are resizing blocks that hold the only pointers to others, and signals keep coming.
// expect-leaked: 109 1
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "../lose.h"

static void ignore(int number) {}

static void* resize_for_ever(void* unused) {
  void** volatile table = calloc(100, sizeof(void*));
  for (int i = 0; i < 100; i++) table[i] = malloc(24);
  for (unsigned i = 0;; i++) table = realloc(table, 800 + i % 7 * 30000);
  return unused;
}

int main(void) {
  pthread_t thread;
  lose(109);
  signal(SIGALRM, ignore);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  for (int i = 0; i < 6; i++) pthread_create(&thread, NULL, resize_for_ever, NULL);
  for (int i = 0; i < 200; i++) usleep(100);
}
