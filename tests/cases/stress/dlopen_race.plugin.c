// Plugin for dlopen_race.c: allocates in its constructor, in its functions and through dynamic TLS.
#include <stdlib.h>

static void* volatile state;
static __thread void* volatile scratch[64];

__attribute__((constructor)) static void load(void) { state = malloc(500); }

__attribute__((destructor)) static void unload(void) { free(state); }

int plugin_work(void) {
  for (int i = 0; i < 64; i++) scratch[i] = malloc(16 + i);
  for (int i = 0; i < 64; i++) {
    free(scratch[i]);
    scratch[i] = NULL;
  }
  return state != NULL;
}

int plugin_leak(void) {
  void* volatile block = malloc(208);
  int allocated = block != NULL;
  block = NULL;
  return allocated;
}
