// It passes blocks between the usual calls and jemalloc's own, starting with one from before any of those was bound.
#include <stdlib.h>

void* mallocx(size_t size, int flags);
void sdallocx(void* block, size_t size, int flags);

int work(void) {
  for (int i = 0; i < 10000; ++i) sdallocx(malloc(112), 112, 0);
  void* block = realloc(mallocx(5000, 0), 9000);
  free(block);
  return !block;
}
