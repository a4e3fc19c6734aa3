// Blocks that it never touches take no memory, and recycled ones still read as zeros.
// expect-leaked: 0 0
// build: -fno-builtin
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../check.h"

enum { count = 1000 };
char* blocks[count];

int main(void) {
  const long size = getpagesize() * 25 - 2400;
  for (int i = 0; i < count; i++) blocks[i] = malloc(size);
  struct rusage usage;
  CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss * 1024 < count * size / 3);

  for (int i = 0; i < 20; i++) free(memset(blocks[i] + size / 2, 1, 10) - size / 2);
  for (int i = 0; i < 20; i++) CHECK(memchr(blocks[i] = malloc(size), 1, size) == NULL);
}
