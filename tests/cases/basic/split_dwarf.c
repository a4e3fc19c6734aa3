// Built with split DWARF: line tables stay in the program, but the description of the
// inlined call is only in the .dwo file beside it.
// build: -gsplit-dwarf
// expect-leaked: 1759 1
// expect-frame: reserve_bytes
// expect-frame: load_settings
#include <stdlib.h>

#include "../scrub.h"

void* volatile sink;

__attribute__((always_inline)) static inline void* reserve_bytes(size_t size) {
  return malloc(size);  // site
}

__attribute__((noinline)) static void load_settings(void) {
  sink = reserve_bytes(1759);  // site
  sink = NULL;
}

int main(void) {
  load_settings();
  scrub();
  return 0;
}
