#pragma once

#include <stdlib.h>

#include "check.h"
#include "scrub.h"

__attribute__((noinline)) static void lose_block(size_t size) {
  void* volatile block = malloc(size);
  CHECK(block);
  block = NULL;
}

// Leaks one block, and leaves no trace of its address.
static inline void lose(size_t size) {
  lose_block(size);
  scrub();
}
