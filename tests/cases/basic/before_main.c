// Blocks are allocated from .preinit_array, before any library constructor has run, and
// from an ordinary constructor. Each loses one; main frees another early block.
// expect-leaked: 1758 2
// expect-frame: earliest_setup
// expect-frame: ordinary_setup
#include <stdlib.h>

#include "../scrub.h"

void* volatile sink;
void* volatile early_block;

void earliest_setup(void) {
  early_block = malloc(2221);
  sink = malloc(761);  // site
  sink = NULL;
  scrub();
}

__attribute__((used, section(".preinit_array"))) static void (*const preinit)(void) = earliest_setup;

__attribute__((constructor)) void ordinary_setup(void) {
  sink = malloc(997);  // site
  sink = NULL;
  scrub();
}

int main(void) {
  early_block = realloc(early_block, 4441);
  free(early_block);
  early_block = NULL;
  scrub();
  return 0;
}
