// A handler that was registered before any constructor still runs, and what it frees and loses counts.
// expect-leaked: 116 1
// expect-stdout: ran with 0
#include <stdlib.h>

#include "../lose.h"

static void at_end(int status, void* unused) {
  printf("ran with %d\n", status);
  lose(116);
}

static void before_all(void) { on_exit(at_end, NULL); }
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = before_all;

int main(void) {}
