// free() is given a cursor 48 bytes into a live block; the block is then freed properly.
// expect-leaked: 0 0
// expect-bad-frees: interior-pointer 1
// expect-frame: release_cursor
#include <stdlib.h>

char* volatile block;
char* volatile cursor;

__attribute__((noinline)) void release_cursor(void) {
  free(cursor);  // site
  cursor = NULL;
}

int main(void) {
  block = calloc(1, 419);  // allocated
  cursor = block + 48;
  release_cursor();
  free(block);
  block = NULL;
  return 0;
}
