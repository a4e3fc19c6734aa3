// threads churn COUNT: each of COUNT threads replaces blocks of its own. threads handover: one makes, another frees.
// Either way there are 8 million blocks in all. threads brief COUNT: COUNT threads come and go, four at a time.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 8000000, KEPT = 256, RING = 4096, MOST_THREADS = 1024 };

static void* churn(void* rounds) {
  void* volatile kept[KEPT] = {0};
  unsigned random = 1;
  for (long i = 0; i < (long)rounds; i++) {
    random = random * 1664525 + 1013904223;
    free(kept[random >> 24]);
    kept[random >> 24] = malloc(16 + (random >> 8) % 256);
  }
  for (int i = 0; i < KEPT; i++) free(kept[i]);
  return NULL;
}

static void* ring[RING];
static _Alignas(64) atomic_long made;
static _Alignas(64) atomic_long freed;

static void* produce(void* unused) {
  for (long i = 0; i < BLOCKS; i++) {
    while (i % KEPT == 0 && i - freed > RING - KEPT) sched_yield();
    ring[i % RING] = malloc(16 + i % 256);
    if ((i + 1) % KEPT == 0) made = i + 1;
  }
  return unused;
}

static void* consume(void* unused) {
  for (long i = 0; i < BLOCKS; i++) {
    while (i % KEPT == 0 && i == made) sched_yield();
    free(ring[i % RING]);
    if ((i + 1) % KEPT == 0) freed = i + 1;
  }
  return unused;
}

static void* work_briefly(void* unused) {
  churn((void*)2000L);
  return malloc(100);
}

static int come_and_go(long count) {
  pthread_t threads[4];
  for (long i = 0; i < count + 4; i++) {
    void* result = NULL;
    if (i >= 4) pthread_join(threads[i % 4], &result);
    free(result);
    if (i < count) pthread_create(&threads[i % 4], NULL, work_briefly, NULL);
  }
  return 0;
}

int main(int argc, char** argv) {
  if (argc > 2 && strcmp(argv[1], "brief") == 0) return come_and_go(atol(argv[2]));
  static pthread_t threads[MOST_THREADS];
  const int churns = argc > 2 && strcmp(argv[1], "churn") == 0;
  const long count = churns ? atol(argv[2]) : 2;
  for (long i = 0; i < count; i++)
    pthread_create(&threads[i], NULL, churns ? churn : i == 0 ? produce : consume, (void*)(BLOCKS / count));
  for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
}
