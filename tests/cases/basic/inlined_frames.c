// The allocation is three inlined calls deep, and its one real caller is itself reached
// through an inlined call. Each level has its own name and line.
// expect-leaked: 1733 1
// expect-frame: reserve_bytes
// expect-frame: make_node
// expect-frame: append_node
// expect-frame: build_list
// expect-frame: start_work
// expect-frame: main
#include <stdlib.h>

#include "../scrub.h"

void* volatile sink;

__attribute__((always_inline)) static inline void* reserve_bytes(size_t size) {
  return malloc(size);  // site
}

__attribute__((always_inline)) static inline void* make_node(void) {
  return reserve_bytes(1733);  // site
}

__attribute__((always_inline)) static inline void append_node(void) {
  sink = make_node();  // site
}

__attribute__((noinline)) void build_list(void) {
  append_node();  // site
  sink = NULL;
}

__attribute__((always_inline)) static inline void start_work(void) {
  build_list();  // site
}

int main(void) {
  start_work();  // site
  scrub();
  return 0;
}
