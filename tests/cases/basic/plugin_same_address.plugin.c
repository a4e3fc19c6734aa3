// Loses one block from a function with a small frame.
#include <stdlib.h>

static void* volatile sink;

__attribute__((noinline)) static void first_plugin_work(void) {
  volatile char scratch[24];
  scratch[0] = 1;
  sink = malloc(1201);  // site
  sink = NULL;
  (void)scratch[0];
}

void plugin_entry(void) {
  first_plugin_work();
  sink = NULL;
}
