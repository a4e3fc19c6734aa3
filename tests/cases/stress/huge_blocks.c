// Leaks one untouched 5 GiB block and keeps another whose last word is the only pointer to a small one.
// Impossible sizes must fail. Needs a system that grants 5 GiB at a time.
// expect-leaked: 5368709120 1
// expect-stdout: ok
#define _GNU_SOURCE
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

static const size_t HUGE_SIZE = (size_t)5 << 30;
static void* volatile* volatile kept;
static void* volatile result;

__attribute__((noinline)) static void keep_huge_block(void) {
  kept = calloc(1, HUGE_SIZE);
  CHECK(kept && malloc_usable_size((void*)kept) >= HUGE_SIZE);
  kept[HUGE_SIZE / sizeof(void*) - 1] = malloc(320);
}

int main(void) {
  // Adding a header or rounding up wraps these around to small sizes.
  for (volatile size_t below_max = 0; below_max <= 4096; below_max += 64)
    CHECK(!(result = malloc(SIZE_MAX - below_max)));
  volatile size_t half = SIZE_MAX / 2 + 2;
  CHECK(!(result = calloc(half, 2)));
  CHECK(!(result = reallocarray(NULL, half, 2)));

  keep_huge_block();
  lose_block(HUGE_SIZE);
  scrub();
  puts("ok");
}
