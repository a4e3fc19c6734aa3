// A thread with a 32 KiB stack makes its first allocation, loses it, and calls exit()
// from that same small stack.
// expect-leaked: 647 1
// expect-frame: lose_block
// expect-exit: 4
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#define SCRUB_BYTES 16384  // There is not much stack to clear.
#include "../scrub.h"

void* volatile sink;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(647);  // site
  sink = NULL;
}

static void* worker(void* unused) {
  (void)unused;
  lose_block();
  scrub();
  exit(4);
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  if (pthread_attr_setstacksize(&attributes, MAX(32 * 1024, PTHREAD_STACK_MIN))) return 2;
  if (pthread_create(&thread, &attributes, worker, NULL)) return 2;
  pthread_join(thread, NULL);
  return 2;
}
