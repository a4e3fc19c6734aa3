// The main thread leaves, and the process ends with its last thread. One thread's result is never collected, and
// another's is collected and dropped.
// expect-leaked: 107 1
// expect-stdout: last one out
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_t main_thread;

static void* make(void* size) { return malloc((size_t)size); }

static void* outlive(void* unused) {
  pthread_join(main_thread, NULL);
  puts(getenv("KEPT_BY_ENVIRON"));
  return unused;
}

int main(void) {
  pthread_t never_joined, joined, last;
  main_thread = pthread_self();
  setenv("KEPT_BY_ENVIRON", "last one out", 1);
  pthread_create(&never_joined, NULL, make, (void*)999);
  pthread_create(&last, NULL, outlive, NULL);
  pthread_create(&joined, NULL, make, (void*)107);
  pthread_join(joined, NULL);
  pthread_exit(NULL);
}
