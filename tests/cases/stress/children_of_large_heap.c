// Children hang blocks of their own deep in a large heap that they inherited. One has a child itself as it ends, with
// which it shares the page that it wrote. Two lose a block, and one of those is an inherited block that it resized.
// expect-leaked: 0 0
// expect-leaked-in-all: 142 2
#include <stdlib.h>
#include <sys/wait.h>

#include "../lose.h"

enum { count = 300000 };
void*** volatile table;

__attribute__((noinline)) static void act(int role) {
  table[count / 2][1] = calloc(1, 50);
  *(void**)table[count / 2][1] = malloc(9000);
  if (role == 1) lose(117);
  if (role == 2) {
    CHECK(realloc(table[1000], 25));
    table[1000] = NULL;
  }
  int ends[2];
  if (role == 3 && pipe(ends) == 0 && fork() == 0) close(ends[1]), _exit(read(ends[0], &role, 1));
}

int main(void) {
  table = calloc(count, sizeof *table);
  for (int i = 0; i < count; i++) table[i] = calloc(3, sizeof(void*));
  for (int role = 0; role < 4; role++) {
    if (fork() == 0) act(role), scrub(), exit(0);
    wait(NULL);
  }
}
