// Loses one block from a function at the same offset as in the first plugin,
// but with a larger frame and on other source lines.
#include <stdlib.h>

static void* volatile sink;

__attribute__((noinline)) static void other_plugin_work(void) {
  volatile char scratch[104];
  scratch[0] = 1;
  sink = malloc(2403);  // site
  sink = NULL;
  (void)scratch[0];
}

void plugin_entry(void) {
  other_plugin_work();
  sink = NULL;
}
