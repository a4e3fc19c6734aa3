// The debug sections are compressed, then moved to a separate file named by .gnu_debuglink.
// The program itself is left with no symbol table.
// build: -gz=zlib
// post-build: objcopy --only-keep-debug "$EXE" "$EXE.debug"
// post-build: objcopy --strip-all --add-gnu-debuglink="$EXE.debug" "$EXE"
// expect-leaked: 1753 1
// expect-frame: reserve_bytes
// expect-frame: load_settings
#include <stdlib.h>

#include "../scrub.h"

void* volatile sink;

__attribute__((always_inline)) static inline void* reserve_bytes(size_t size) {
  return malloc(size);  // site
}

__attribute__((noinline)) static void load_settings(void) {
  sink = reserve_bytes(1753);  // site
  sink = NULL;
}

int main(void) {
  load_settings();
  scrub();
  return 0;
}
