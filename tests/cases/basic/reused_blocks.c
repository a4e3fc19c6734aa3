// Enough short-lived blocks from each of a few sites that the quarantine hands them back. Each must still be what was
// asked for, and a request that the allocator refuses must still be refused.
// expect-leaked: 0 0
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../check.h"

__attribute__((noinline)) void use(char* block, size_t size, size_t alignment) {
  CHECK(block != NULL && (uintptr_t)block % alignment == 0 && malloc_usable_size(block) >= size);
  memset(block, 'x', size);
  __asm__ volatile("" : : "r"(block) : "memory");
  free(block);
}

volatile size_t alignments[] = {32, 24, 64, 16, 12};

int main(void) {
  for (size_t i = 0; i < 50000; ++i) {
    const size_t size = i * 7 % 50;
    use(malloc(size), size, 16);
    use(realloc(malloc(i % 90 + 1), size + 1), size + 1, 16);

    char* volatile zeros = calloc(size, 1);
    for (size_t at = 0; at < size; ++at) CHECK(zeros[at] == 0);
    use(zeros, size, 16);

    const size_t alignment = alignments[i % 5];
    void* aligned = NULL;
    const int error = posix_memalign(&aligned, alignment, 40);
    CHECK(error == ((alignment & (alignment - 1)) == 0 ? 0 : EINVAL));
    if (error == 0) use(aligned, 40, alignment);
  }
  return 0;
}
