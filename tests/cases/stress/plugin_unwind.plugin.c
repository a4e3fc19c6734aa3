// Plugin for plugin_unwind.c: with -fexceptions its cleanup handlers are run by the unwinder.
// build: -fexceptions
#include <pthread.h>
#include <stdlib.h>

static void count(void* counter) { ++*(int*)counter; }

void* exit_through_cleanup(void* counter) {
  void* volatile block = malloc(100);
  pthread_cleanup_push(free, block);
  pthread_cleanup_push(count, counter);
  pthread_exit(NULL);
  pthread_cleanup_pop(0);
  pthread_cleanup_pop(0);
  return NULL;
}
