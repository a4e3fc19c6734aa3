// The only pointers to two blocks lie in a mapped file: on a page that is read-only by now, and on one that is no
// longer in memory.
// expect-leaked: 115 1
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../lose.h"

__attribute__((noinline)) static void keep_in_file(void) {
  const long page = sysconf(_SC_PAGESIZE), far = 1L << 32;
  int file = open("pointers", O_RDWR | O_CREAT | O_TRUNC, 0600);
  CHECK(ftruncate(file, far + page) == 0);
  char* bytes = mmap(NULL, far + page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(bytes != MAP_FAILED);
  *(void**)bytes = malloc(1001);
  *(void**)(bytes + far) = malloc(1002);
  CHECK(mprotect(bytes, page, PROT_READ) == 0 && msync(bytes + far, page, MS_SYNC) == 0);
  CHECK(madvise(bytes + far, page, MADV_DONTNEED) == 0 && posix_fadvise(file, far, 0, POSIX_FADV_DONTNEED) == 0);
}

int main(void) {
  keep_in_file();
  lose(115);
}
