// Holds 262,144 blocks, each allocated from a different call stack, and leaks every 256th.
// The stacks differ within their innermost 19 frames.
// expect-leaked: 32768 1024
// expect-stdout: ok
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../scrub.h"

enum { DEPTH = 18, PATHS = 1 << DEPTH };
static void* volatile blocks[PATHS];
static volatile unsigned left_turns, right_turns;

static void left(unsigned path, int depth);
static void right(unsigned path, int depth);

static inline __attribute__((always_inline)) void step(unsigned path, int depth) {
  if (depth == DEPTH)
    blocks[path] = malloc(32);
  else
    (path >> depth & 1 ? right : left)(path, depth + 1);
}

// The counters keep the two functions distinct and their calls out of tail position.
__attribute__((noinline)) static void left(unsigned path, int depth) {
  step(path, depth);
  left_turns++;
}

__attribute__((noinline)) static void right(unsigned path, int depth) {
  step(path, depth);
  right_turns++;
}

__attribute__((noinline)) static void release(void) {
  for (unsigned path = 0; path < PATHS; path++) {
    CHECK(blocks[path]);
    if (path % 256 != 100) free(blocks[path]);
    blocks[path] = NULL;
  }
}

int main(void) {
  for (unsigned path = 0; path < PATHS; path++) step(path, 0);
  CHECK(left_turns == right_turns);
  release();
  scrub();
  puts("ok");
}
