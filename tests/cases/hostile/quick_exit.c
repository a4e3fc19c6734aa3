// It ends by quick_exit, whose handler frees a block that is otherwise hidden.
// expect-leaked: 106 1
// expect-exit: 9
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "../lose.h"

static volatile uintptr_t inverted;
static void release(void) { free((void*)~inverted); }

int main(void) {
  inverted = ~(uintptr_t)malloc(500);
  at_quick_exit(release);
  lose(106);
  quick_exit(9);
}
