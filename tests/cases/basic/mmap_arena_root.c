// Objects live in arenas taken straight from mmap and own heap blocks, as in an interpreter.
// The block owned by the mapped arena is reachable; that of the unmapped arena is lost.
// expect-leaked: 887 1
// expect-frame: fill_doomed_arena
#include <stdlib.h>
#include <sys/mman.h>

#include "../scrub.h"

enum { ARENA_BYTES = 1 << 20 };

void* volatile* volatile live_arena;
void* volatile* volatile doomed_arena;

static void* map_arena(void) {
  void* arena = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (arena == MAP_FAILED) exit(2);
  return arena;
}

__attribute__((noinline)) void fill_live_arena(void) { live_arena[70001] = malloc(5003); }

__attribute__((noinline)) void fill_doomed_arena(void) {
  doomed_arena[70001] = malloc(887);  // site
}

int main(void) {
  live_arena = map_arena();
  doomed_arena = map_arena();
  fill_live_arena();
  fill_doomed_arena();
  munmap((void*)doomed_arena, ARENA_BYTES);
  doomed_arena = NULL;
  scrub();
  return 0;
}
