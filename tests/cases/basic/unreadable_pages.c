// At exit a live heap block starts with a PROT_NONE guard page, and has a pointer after it.
// A writable file mapping also extends past the end of its file, where reads raise SIGBUS.
// expect-leaked: 577 1
// expect-frame: lose_block
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../scrub.h"

void* volatile sink;
void* volatile* volatile guarded;
void* volatile file_view;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(577);  // site
  sink = NULL;
}

__attribute__((noinline)) void build_guarded_block(void) {
  void* block;
  if (posix_memalign(&block, getpagesize(), 3 * getpagesize())) exit(2);
  guarded = block;
  guarded[getpagesize() / sizeof(void*) + 588] = malloc(2753);
  if (mprotect(block, getpagesize(), PROT_NONE)) exit(2);
}

int main(void) {
  int fd = memfd_create("short", 0);
  if (fd < 0 || ftruncate(fd, 100)) return 2;
  file_view = mmap(NULL, 4 * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
  if (file_view == MAP_FAILED) return 2;
  build_guarded_block();
  lose_block();
  scrub();
  return 0;
}
