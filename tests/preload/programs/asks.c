// Makes each call of runtime.h, and prints the answers.
#include <backtrack/runtime.h>
#include <stdio.h>

#include "../../cases/lose.h"

static void on_bad_free(const backtrack_bad_free* bad, void* context) {
  free(malloc(1));
  printf("%s: %s of %zu, frames %d\n", (const char*)context, bad->kind, bad->size, bad->frame_count > 1);
}

__attribute__((noinline)) static void lose_on_purpose(void) {
  void** block = malloc(64);
  block[0] = malloc(32);
  backtrack_ignore(block + 3);
}

int main(void) {
  printf("active %d\n", backtrack_is_active());
  printf("at first %zu\n", backtrack_check_leaks());
  lose(11);
  const backtrack_epoch mark = backtrack_mark();
  printf("since mark %zu\n", backtrack_check_leaks_since(mark));
  lose(22);
  lose(33);
  lose_on_purpose();
  scrub();
  printf("since mark %zu\n", backtrack_check_leaks_since(mark));
  printf("in all %zu\n", backtrack_check_leaks());
  printf("snapshot %d %d\n", backtrack_snapshot("now.snapshot"), backtrack_snapshot("no/such/folder"));

  if (!backtrack_is_active()) return 0;
  backtrack_on_bad_free(on_bad_free, "told");
  char* volatile block = malloc(40);
  free(block + 8);
  free(block);
}
