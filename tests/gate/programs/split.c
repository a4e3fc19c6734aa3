#include <stdlib.h>

void* volatile sink;

static inline __attribute__((always_inline)) void make_row(int size) { sink = malloc(size); }

__attribute__((noinline)) void make_table(int size) {
  make_row(size);
  make_row(size + 2);
  sink = 0;
}

int main(void) { make_table(30); }
