// A call through a null pointer crashes where there is no code and no frame.
// expect-leaked: 102 1
// expect-exit: 139
// expect-crash: dispatch
// expect-crash: main
#define _GNU_SOURCE

#include "../lose.h"

void (*volatile handler)(void);

__attribute__((noinline)) int dispatch(void) {
  handler();
  return 1;
}

int main(void) {
  lose(102);
  return dispatch() + 1;
}
