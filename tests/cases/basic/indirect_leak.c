// A freed table held the only pointer to a record, which owns two buffers.
// The record (211) is a direct leak; the buffers (1009, 2003) are indirect.
// expect-leaked: 3223 3
// expect-owned: 3012 2
// expect-frame: build_record
#include <stdlib.h>

#include "../scrub.h"

void* volatile* volatile table;

__attribute__((noinline)) void build_record(void) {
  void* volatile* record = calloc(1, 211);  // site
  record[0] = calloc(1, 1009);              // site
  record[1] = calloc(1, 2003);              // site
  table[9] = (void*)record;
}

int main(void) {
  table = calloc(16, sizeof(void*));
  build_record();
  free((void*)table);
  table = NULL;
  scrub();
  return 0;
}
