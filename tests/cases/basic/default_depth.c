// The default of 16 frames reaches main from fourteen calls down.
// expect-leaked: 557 1
// expect-frame: level_14
// expect-frame: level_1
// expect-frame: main
#include <stdlib.h>

#include "../scrub.h"

void* volatile sink;

__attribute__((noinline)) void level_14(void) {
  sink = malloc(557);  // site
  sink = NULL;
}

#define LEVEL(outer, inner)                            \
  __attribute__((noinline)) void level_##outer(void) { \
    level_##inner();                                   \
    __asm__ volatile("" ::: "memory");                 \
  }

LEVEL(13, 14);
LEVEL(12, 13);
LEVEL(11, 12);
LEVEL(10, 11);
LEVEL(9, 10);
LEVEL(8, 9);
LEVEL(7, 8);
LEVEL(6, 7);
LEVEL(5, 6);
LEVEL(4, 5);
LEVEL(3, 4);
LEVEL(2, 3);
LEVEL(1, 2);

int main(void) {
  level_1();  // site
  scrub();
  return 0;
}
