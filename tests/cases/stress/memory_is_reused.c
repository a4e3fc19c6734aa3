// Memory stays flat over phases of different sizes, and with threads that come and go and leave their blocks to
// another.
// expect-leaked: 0 0
// build: -fno-builtin
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "../check.h"

enum { phase_bytes = 16 << 20 };
static void* blocks[phase_bytes / 24];

static void* fill(void* size) {
  for (size_t i = 0; i < phase_bytes / (size_t)size; i++) CHECK(blocks[i] = malloc((size_t)size));
  return NULL;
}

static void* make_one(void* unused) { return malloc(500); }

static long peak_bytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

int main(void) {
  pthread_t thread;
  for (size_t size = 24; size < 4000; size += size / 4) {
    size % 2 ? fill((void*)size) : (pthread_create(&thread, NULL, fill, (void*)size), pthread_join(thread, NULL), NULL);
    for (size_t i = 0; i < phase_bytes / size; i++) free(blocks[i]);
  }
  for (int i = 0; i < 3000; i++) {
    void* block;
    CHECK(pthread_create(&thread, NULL, make_one, NULL) == 0 && pthread_join(thread, &block) == 0);
    free(block);
  }
  const long canaries = phase_bytes / 24 * 16;  // Of wrapped blocks.
  CHECK(peak_bytes() < 5 * phase_bytes + canaries);
}
