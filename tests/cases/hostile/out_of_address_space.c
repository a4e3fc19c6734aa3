// It uses up its address space in small blocks, so that the map cannot keep up, and ends with them all in use.
// expect-unchecked: out-of-room
// expect-stdout: went on
// expect-not-with: --guard
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../check.h"

static void* volatile chain;

int main(void) {
  // The heap gets room that the map will not.
  mallopt(M_TOP_PAD, 64 << 20);
  free(chain = malloc(100000));
  chain = NULL;
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 20, 1 << 20}) == 0);
  for (void** link; (link = malloc(200)); chain = link) *link = chain;
  write(1, "went on\n", 8);
}
