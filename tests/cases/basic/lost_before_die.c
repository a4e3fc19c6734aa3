// Blocks are lost on an error path, by sites that have served before. The function that exits then lays a buffer that
// it hardly writes over the frames of those calls.
// expect-leaked: 20340 4
#include <stdio.h>
#include <stdlib.h>

volatile int rounds = 5;

__attribute__((noinline)) void die(void) {
  char text[2048];
  snprintf(text, sizeof text, "bad %d", 3);
  puts(text);
  exit(0);
}

__attribute__((noinline)) int work(int fails, int how) {
  char* block = how == 0 ? malloc(40) : how == 1 ? calloc(1, 20000) : how == 2 ? aligned_alloc(64, 100) : malloc(10);
  __asm__ volatile("" : : "r"(block) : "memory");
  if (how == 3) block = realloc(block, 200);
  __asm__ volatile("" : : "r"(block) : "memory");
  if (fails) return 1;
  free(block);
  return 0;
}

int main(void) {
  int failures = 0;
  for (int i = 0; i < 4 * rounds; i++) failures += work(i / 4 == rounds - 1, i % 4);
  if (failures) die();
}
