// An atexit handler closes stdout and stderr to catch write errors, as many command-line
// tools do, so descriptor 2 is gone by the time the process ends.
// expect-leaked: 593 1
// expect-frame: lose_block
// expect-stdout: written
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../scrub.h"

void* volatile sink;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(593);  // site
  sink = NULL;
}

static void close_streams(void) {
  if (fclose(stdout) || fclose(stderr)) _exit(2);
}

int main(void) {
  atexit(close_streams);
  lose_block();
  scrub();
  puts("written");
  return 0;
}
