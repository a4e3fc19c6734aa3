// A joined thread left pointers behind in its stack and its thread-local storage.
// The C library keeps that memory mapped for reuse, but both blocks are lost.
// expect-leaked: 4540 2
// expect-frame: handle_request
#include <pthread.h>
#include <stdlib.h>

static __thread void* volatile per_thread;

__attribute__((noinline)) void handle_request(void) {
  void* volatile copies[512];
  copies[0] = malloc(1523);  // site
  for (int i = 1; i < 512; i++) copies[i] = copies[0];
  per_thread = malloc(3017);  // site
}

static void* worker(void* unused) {
  handle_request();
  return unused;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, worker, NULL)) return 2;
  pthread_join(thread, NULL);
  return 0;
}
