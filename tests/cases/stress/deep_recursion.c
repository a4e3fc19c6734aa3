// Allocates at every level of a 100,000-deep recursion and exits at the bottom,
// where only the frames above hold those blocks.
// expect-leaked: 224 1
// expect-stdout: ok
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

__attribute__((noinline)) static void finish(void) {
  lose_block(224);
  scrub();
  puts("ok");
  exit(0);
}

static void (*volatile at_bottom)(void) = finish;

__attribute__((noinline)) static void descend(int levels) {
  void* volatile block = malloc(16);
  CHECK(block);
  if (levels > 1)
    descend(levels - 1);
  else
    at_bottom();
  free(block);
}

int main(void) {
  descend(100000);
  return 1;
}
