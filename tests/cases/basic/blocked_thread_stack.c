// At exit a thread has every signal blocked and waits in fgets, holding that stream's lock.
// Its stack has the only pointer to one block. Since glibc 2.38 exit waits for that lock, so there it waits in read.
// expect-leaked: 571 1
// expect-frame: lose_block
// expect-stdout: leaving
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../scrub.h"

void* volatile sink;
static FILE* input;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(571);  // site
  sink = NULL;
}

static void* reader(void* unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  void* volatile context = malloc(3301);
  char line[64];
  while (__GLIBC_PREREQ(2, 38) ? read(fileno(input), line, sizeof line) > 0 : fgets(line, sizeof line, input) != NULL) {
  }
  free(context);
  return unused;
}

int main(void) {
  int ends[2];
  pthread_t thread;
  if (pipe(ends) || !(input = fdopen(ends[0], "r"))) return 2;
  if (pthread_create(&thread, NULL, reader, NULL)) return 2;
  while (!__GLIBC_PREREQ(2, 38) && ftrylockfile(input) == 0) {
    funlockfile(input);
    usleep(1000);
  }
  usleep(50000);
  lose_block();
  scrub();
  puts("leaving");
  return 0;
}
