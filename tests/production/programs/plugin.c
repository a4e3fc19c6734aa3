#include <pthread.h>
#include <stdlib.h>

void* kept_by_plugin[1000];

extern pthread_mutex_t registry_lock;

__attribute__((constructor)) static void load_tables(void) {
  pthread_mutex_lock(&registry_lock);
  for (int i = 0; i < 1000; i++) kept_by_plugin[i] = malloc(300);
  pthread_mutex_unlock(&registry_lock);
}

__attribute__((destructor)) static void drop_tables(void) {
  for (int i = 0; i < 1000; i++) free(kept_by_plugin[i]);
}
