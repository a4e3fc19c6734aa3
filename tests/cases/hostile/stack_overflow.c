// A thread overflows its stack.
// expect-leaked: 101 1
// expect-exit: 139
// expect-crash: recurse
#define _GNU_SOURCE
#include <pthread.h>

#include "../lose.h"

__attribute__((noinline)) int recurse(volatile int* above) {
  volatile int here[64] = {*above};
  return recurse(here) + here[1];
}

static void* overflow(void* unused) { return (void*)(long)recurse(&(int){0}); }

int main(void) {
  pthread_t thread;
  lose(101);
  pthread_create(&thread, NULL, overflow, NULL);
  pthread_join(thread, NULL);
}
