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
#include "../scrub.h"

__attribute__((noinline)) static void leak(size_t size) {
  void* volatile block = malloc(size);
  CHECK(block);
  block = NULL;
}

__attribute__((noinline)) static void finish(void) {
  leak(224);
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
