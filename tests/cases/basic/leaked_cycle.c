// Three lost blocks point at each other in a ring, and a fourth points only at itself.
// Every one of them has an incoming pointer, yet none is reachable.
// expect-leaked: 1620 4
// expect-frame: build_ring
// expect-frame: build_loop
#include <stdlib.h>

#include "../scrub.h"

void* volatile sink;

__attribute__((noinline)) void build_ring(void) {
  void* volatile* a = calloc(1, 101);  // site
  void* volatile* b = calloc(1, 307);  // site
  void* volatile* c = calloc(1, 503);  // site
  a[0] = (void*)b;
  b[0] = (void*)c;
  c[0] = (void*)a;
  sink = (void*)a;
  sink = NULL;
}

__attribute__((noinline)) void build_loop(void) {
  void* volatile* self = calloc(1, 709);  // site
  self[0] = (void*)self;
  sink = (void*)self;
  sink = NULL;
}

int main(void) {
  build_ring();
  build_loop();
  scrub();
  return 0;
}
