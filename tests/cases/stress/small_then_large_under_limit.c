// Under a limit on its address space, the room that small blocks had serves a large one.
// expect-leaked: 0 0
// build: -fno-builtin
#include <stdlib.h>
#include <sys/resource.h>

#include "../check.h"

enum { count = 200000 };
static void* blocks[count];

int main(void) {
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){300 << 20, 300 << 20}) == 0);
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < count; i++) CHECK(blocks[i] = malloc(1000));
    for (int i = 0; i < count; i++) free(blocks[i]);
    CHECK(blocks[0] = malloc(200 << 20));
    free(blocks[0]);
  }
}
