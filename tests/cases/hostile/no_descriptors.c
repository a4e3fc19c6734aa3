// It ends with every descriptor in use, another thread alive, and output still to be flushed.
// expect-leaked: 111 1
// expect-bad-frees: unknown-pointer 1
// expect-stdout: flushed
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

static void* rest(void* unused) {
  for (;;) pause();
}

int main(void) {
  pthread_t thread;
  void* volatile wild = &thread;
  pthread_create(&thread, NULL, rest, NULL);
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
  while (dup(1) >= 0) continue;
  free(wild);
  lose(111);
  puts("flushed");
}
