// The program ends with _exit, so no handlers or destructors run. One block is lost;
// another is still held by a local variable of main.
// expect-leaked: 601 1
// expect-frame: lose_block
// expect-exit: 7
#include <stdlib.h>
#include <unistd.h>

#include "../scrub.h"

void* volatile sink;

__attribute__((noinline)) void lose_block(void) {
  sink = malloc(601);  // site
  sink = NULL;
}

int main(void) {
  void* volatile held = malloc(2677);
  lose_block();
  scrub();
  _exit(held ? 7 : 2);
}
