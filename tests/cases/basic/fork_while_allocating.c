// The program forks repeatedly while two threads allocate, and each child allocates too.
// Children leave by the raw system call, so only the parent has an orderly end.
// expect-leaked: 619 1
// expect-leaked-in-all: 619 1
// expect-frame: lose_block
// expect-stdout: 40 children finished
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../scrub.h"

void* volatile sink;
static atomic_int stop;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(619);  // site
  sink = NULL;
}

__attribute__((noinline)) void churn(void) {
  void* volatile blocks[200];
  for (int i = 0; i < 200; i++) blocks[i] = malloc(1500 + 37 * i);
  for (int i = 0; i < 200; i++) free(blocks[i]);
}

static void* worker(void* unused) {
  while (!stop) {
    churn();
    usleep(20);
  }
  return unused;
}

int main(void) {
  pthread_t threads[2];
  int finished = 0;
  lose_block();
  scrub();
  for (int i = 0; i < 2; i++)
    if (pthread_create(&threads[i], NULL, worker, NULL)) return 2;
  while (finished < 40) {
    int status;
    pid_t child = fork();
    if (child == 0) {
      alarm(5);
      churn();
      syscall(SYS_exit_group, 0);
    }
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0) break;
    finished++;
  }
  stop = 1;
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  printf("%d children finished\n", finished);
  return 0;
}
