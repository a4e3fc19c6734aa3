// Allocates, resizes and frees blocks aligned from 16 bytes to 1 GiB through every aligned entry point,
// and leaks three. Plain malloc must align even the smallest block to 16.
// expect-leaked: 4608 3
// expect-stdout: ok
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../check.h"
#include "../scrub.h"

static void* checked(void* block, size_t alignment, size_t size) {
  volatile uintptr_t address = (uintptr_t)block;
  CHECK(address && address % alignment == 0 && malloc_usable_size(block) >= size);
  memset(block, 7, size);
  return block;
}

static void* with_posix_memalign(size_t alignment, size_t size) {
  void* block = NULL;
  CHECK(posix_memalign(&block, alignment, size) == 0);
  return checked(block, alignment, size);
}

__attribute__((noinline)) static void allocate_and_free(void) {
  static void* small[256];
  for (size_t i = 0; i < 256; i++) small[i] = checked(malloc(1 + i / 4), 16, 1 + i / 4);
  for (size_t i = 0; i < 256; i++) {
    free(small[i]);
    ((void* volatile*)small)[i] = NULL;
  }
  for (size_t alignment = 16; alignment <= 1 << 30; alignment *= 2) {
    free(checked(memalign(alignment, 100), alignment, 100));
    if (alignment <= 1 << 20) free(checked(aligned_alloc(alignment, alignment), alignment, alignment));
    char* grown = realloc(with_posix_memalign(alignment, 100), 5000);
    CHECK(grown && grown[99] == 7);
    free(grown);
  }
  free(checked(valloc(100), getpagesize(), 100));
  free(checked(pvalloc(100), getpagesize(), getpagesize()));
  void* unused;
  volatile size_t not_a_power_of_two = 24;
  CHECK(posix_memalign(&unused, not_a_power_of_two, 100) == EINVAL);
}

__attribute__((noinline)) static void leak_aligned(void) {
  with_posix_memalign(64, 192);
  checked(aligned_alloc(4096, 4096), 4096, 4096);
  checked(memalign(2 << 20, 320), 2 << 20, 320);
}

int main(void) {
  allocate_and_free();
  leak_aligned();
  scrub();
  puts("ok");
}
