// The only pointers to blocks are in odd places: deep in a terabyte, behind PROT_NONE, in shared memory, in the
// program's own piece of the break, in a mapping made by a raw call, and in the last word that a block may use.
// expect-leaked: 114 1
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

static void** volatile stretched;

static void** map(size_t size, int flags) {
  void** pages =
      (void**)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(pages != MAP_FAILED);
  return pages;
}

__attribute__((noinline)) static void hide_pointers(void) {
  map(1UL << 40, MAP_PRIVATE)[77777777777] = malloc(1001);
  map(4096, MAP_SHARED)[1] = malloc(1002);
  void** locked = map(4096, MAP_PRIVATE);
  locked[2] = malloc(1003);
  CHECK(mprotect(locked, 4096, PROT_NONE) == 0);
  void** of_break = sbrk(4096);
  of_break[3] = malloc(1004);
  stretched = pvalloc(1);
  stretched[malloc_usable_size(stretched) / sizeof(void*) - 1] = malloc(1005);
}

int main(void) {
  hide_pointers();
  lose(114);
}
