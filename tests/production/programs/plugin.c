#include <stdlib.h>

void* kept_by_plugin[1000];

__attribute__((constructor)) static void load_tables(void) {
  for (int i = 0; i < 1000; i++) kept_by_plugin[i] = malloc(300);
}

__attribute__((destructor)) static void drop_tables(void) {
  for (int i = 0; i < 1000; i++) free(kept_by_plugin[i]);
}
