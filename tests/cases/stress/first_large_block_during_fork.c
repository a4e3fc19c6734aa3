// A thread allocates the process's first large blocks just as another forks, and the child allocates too.
// expect-leaked: 0 0
// expect-leaked-in-all: 0 0
// expect-stdout: 0 children failed
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int ready, go;
static int delay;

static void churn(void) {
  void* volatile blocks[100];
  for (int i = 0; i < 100; i++) blocks[i] = malloc(20000);
  for (int i = 0; i < 100; i++) free(blocks[i]);
}

static void* worker(void* unused) {
  ready = 1;
  while (!go) {
  }
  for (volatile int i = 0; i < delay; i++) {
  }
  churn();
  return unused;
}

static int fails_in_child(int (*function)(void)) {
  int status;
  if (fork() == 0) _exit(function());
  return wait(&status) < 0 || status != 0;
}

static int churn_once(void) {
  churn();
  return 0;
}

static int race(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  while (!ready) {
  }
  go = 1;
  const int failed = fails_in_child(churn_once);
  pthread_join(thread, NULL);
  return failed;
}

int main(void) {
  int failed = 0;
  for (delay = 0; delay < 30000; delay += 500) failed += fails_in_child(race);
  printf("%d children failed\n", failed);
}
