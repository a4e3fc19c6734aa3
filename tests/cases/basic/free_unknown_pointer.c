// free() is given the first byte of a mapping that never came from the allocator.
// The page before it is unreadable, so there is no block header to look at.
// expect-leaked: 0 0
// expect-bad-frees: unknown-pointer 1
// expect-frame: release_mapping
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void* volatile region;

__attribute__((noinline)) void release_mapping(void) {
  free(region);  // site
  region = NULL;
}

int main(void) {
  const size_t page = getpagesize();
  char* pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_READ | PROT_WRITE)) return 2;
  region = pages + page;
  release_mapping();
  return 0;
}
