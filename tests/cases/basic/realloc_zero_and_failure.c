// realloc(p, 0) frees its block. A realloc that fails leaves its block alive and intact:
// one such block is freed later, and one is lost by overwriting the pointer with the result.
// expect-leaked: 1553 1
// expect-frame: grow_carelessly
// expect-stdout: zero gave null 1, failure gave null 1, contents kept 1
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../scrub.h"

char* volatile buffer;
volatile size_t none = 0;
volatile size_t impossible = SIZE_MAX / 4;

__attribute__((noinline)) int shrink_to_nothing(void) {
  buffer = malloc(2791);
  buffer = realloc(buffer, none);
  return buffer == NULL;
}

__attribute__((noinline)) int grow_carefully(void) {
  buffer = memset(malloc(3793), 'k', 3793);
  if (realloc(buffer, impossible)) exit(2);
  char* volatile other = memset(malloc(3793), 'x', 3793);
  int kept = buffer[0] == 'k' && buffer[3792] == 'k';
  free(other);
  free(buffer);
  return kept;
}

__attribute__((noinline)) int grow_carelessly(void) {
  buffer = malloc(1553);  // site
  buffer = realloc(buffer, impossible);
  return buffer == NULL;
}

int main(void) {
  int zero = shrink_to_nothing();
  int kept = grow_carefully();
  int failed = grow_carelessly();
  scrub();
  printf("zero gave null %d, failure gave null %d, contents kept %d\n", zero, failed, kept);
  return 0;
}
