// It ends under frames that it never writes to, which lie where malloc's own were. It does nothing to clear them.
// expect-leaked: 100 1
#define _GNU_SOURCE
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void end_under_large_frame(void) {
  char untouched[8192];
  __asm__ volatile("" : : "r"(untouched) : "memory");
  _exit(0);
}

void* volatile sink;

int main(void) {
  sink = malloc(100);
  sink = NULL;
  end_under_large_frame();
}
