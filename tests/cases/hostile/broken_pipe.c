// It dies of SIGPIPE.
// expect-leaked: 105 1
// expect-exit: 141
#define _GNU_SOURCE
#include <unistd.h>

#include "../check.h"
#include "../lose.h"

int main(void) {
  int ends[2];
  CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
  lose(105);
  write(ends[1], "x", 1);
}
