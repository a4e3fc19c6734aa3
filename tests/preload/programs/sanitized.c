#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void* work(void* block) {
  free(block);
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, malloc(10));
  pthread_join(thread, NULL);
  puts("ran");
}
