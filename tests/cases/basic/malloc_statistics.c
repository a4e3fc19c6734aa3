// mallinfo2 follows what is allocated, and after malloc_trim the freed memory is the kernel's again.
// expect-leaked: 0 0
// build: -fno-builtin
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "../check.h"

enum { count = 200000, size = 300 };
static void* blocks[count];

static long resident_bytes(void) {
  long pages = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  CHECK(fscanf(file, "%*d %ld", &pages) == 1);
  fclose(file);
  return pages * sysconf(_SC_PAGESIZE);
}

int main(void) {
  const struct mallinfo2 before = mallinfo2();
  for (int i = 0; i < count; i++) memset(blocks[i] = malloc(size), 1, size);
  const struct mallinfo2 full = mallinfo2();
  const long resident = resident_bytes();
  const long overhead = 21 + 64;  // A wrapped block has a header, and then its canary.
  CHECK(full.uordblks - before.uordblks >= count * size &&
        full.uordblks - before.uordblks <= count * (size + overhead));
  CHECK(full.arena == full.uordblks + full.fordblks);

  for (int i = 0; i < count; i++) free(blocks[i]);
  CHECK(mallinfo2().uordblks < before.uordblks + (1 << 20));
  malloc_trim(0);
  CHECK(resident - resident_bytes() > count * size * 9L / 10);
}
