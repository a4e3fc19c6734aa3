// It ends while another thread is in slow_realloc.c's realloc, with a table that has the only pointers to its blocks.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

extern volatile int old_block_is_gone;
void** volatile table;

static void* grow(void* unused) {
  table = realloc(table, 40000);
  return (void*)(long)pause();
}

int main(void) {
  table = calloc(1000, 20);
  for (int i = 0; i < 1000; ++i) table[i] = malloc(24);
  pthread_t thread;
  pthread_create(&thread, NULL, grow, NULL);
  while (!old_block_is_gone) usleep(1000);
}
