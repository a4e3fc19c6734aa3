// Allocates while being loaded and cleans up only while the process exits.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "../scrub.h"

static volatile uintptr_t inverted[2];
static void* volatile sink;

static void plugin_atexit(void) { free((void*)~inverted[0]); }

__attribute__((constructor)) static void plugin_startup(void) {
  inverted[0] = ~(uintptr_t)malloc(4001);
  inverted[1] = ~(uintptr_t)malloc(6007);
  atexit(plugin_atexit);
}

__attribute__((noinline)) static void lose_block(void) {
  sink = malloc(659);  // site
  sink = NULL;
}

__attribute__((destructor)) static void plugin_shutdown(void) {
  free((void*)~inverted[1]);
  puts("plugin shut down");
  lose_block();
  scrub();
  sink = NULL;
}
