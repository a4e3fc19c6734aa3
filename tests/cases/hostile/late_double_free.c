// Second frees that come after other allocations of the same size, after realloc has moved the block, and by realloc.
// expect-leaked: 0 0
// expect-bad-frees: double-free 3
#define _GNU_SOURCE
#include <stdlib.h>

#include "../check.h"

void* volatile others[100];

int main(void) {
  void* volatile block = malloc(48);  // allocated
  free(block);                        // freed
  for (int i = 0; i < 100; i++) others[i] = malloc(48);
  free(block);  // site
  CHECK(realloc(block, 100) == NULL);

  block = malloc(16);
  void* volatile moved = realloc(block, 500);
  free(block);
  free(moved);
}
