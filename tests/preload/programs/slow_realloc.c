// An allocator whose realloc takes long to return, as on a loaded machine, while the old block is already put to use.
#include <malloc.h>
#include <string.h>
#include <time.h>

void* __libc_malloc(size_t size);

volatile int old_block_is_gone;

void* malloc(size_t size) { return __libc_malloc(size); }

void* realloc(void* block, size_t size) {
  void* moved = __libc_malloc(size);
  if (!block) return moved;
  size_t old_size = ((size_t*)block)[-1] / 16 * 16 - 16;
  memcpy(moved, block, old_size < size ? old_size : size);
  memset(block, 0, old_size);
  old_block_is_gone = 1;
  for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 3;) {
  }
  return moved;
}
