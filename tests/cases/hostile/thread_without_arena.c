// With too little address space for an arena, glibc maps each of a thread's blocks by itself. A freed one is no root.
// expect-leaked: 222 2
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "../check.h"

static void* work(void* unused) {
  for (size_t size = 512; size <= 5120; size *= 10) {
    void* volatile* holder = malloc(size);
    holder[40] = malloc(111);
    free((void*)holder);
  }
  return NULL;
}

int main(void) {
  pthread_t thread;
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){60 << 20, 60 << 20}) == 0);
  CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}
