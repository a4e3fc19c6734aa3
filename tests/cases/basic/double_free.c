// A block is freed twice, with no allocation in between.
// expect-leaked: 0 0
// expect-bad-frees: double-free 1
// expect-frame: release_again
#include <stdlib.h>

void* volatile block;

__attribute__((noinline)) void release(void) {
  free(block);  // freed
  __asm__ volatile("" ::: "memory");
}

__attribute__((noinline)) void release_again(void) {
  free(block);  // site
  block = NULL;
}

int main(void) {
  block = malloc(173);  // allocated
  release();
  release_again();
  return 0;
}
