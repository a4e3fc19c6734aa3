// One block is lost, one is freed and one stays reachable from a global.
// The line on stdout is still sitting in the stdio buffer when main returns.
// expect-leaked: 1237 1
// expect-frame: lose_block
// expect-frame: main
// expect-stdout: finished
#include <stdio.h>
#include <stdlib.h>

#include "../scrub.h"

void* volatile sink;
void* volatile kept;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(1237);  // site
  sink = NULL;
}

int main(void) {
  kept = malloc(4099);
  sink = malloc(311);
  free(sink);
  lose_block();  // site
  scrub();
  puts("finished");
  return 0;
}
