// strains KIND COUNT: programs that are cheap plainly, and hard on a checker.
//   untouched   COUNT blocks of 100 KB that are never written
//   phases      COUNT mallocs, in phases of 40 MB that each have another size and are then freed
//   many        COUNT mallocs of 24 bytes that are kept
#include <stdlib.h>
#include <string.h>

void* volatile list;

static void keep(size_t size) {
  void** block = malloc(size);
  if (!block) return;
  *block = list;
  list = block;
}

static void free_all(void) {
  for (void** block; (block = list); free(block)) list = *block;
}

int main(int argc, char** argv) {
  if (argc < 3) return 1;
  long count = atol(argv[2]);
  if (strcmp(argv[1], "phases") != 0) {
    while (count-- > 0) keep(strcmp(argv[1], "untouched") == 0 ? 100000 : 24);
    return 0;
  }
  for (size_t phase = 0; count > 0; phase++) {
    const size_t size = (size_t)24 << phase * 3 % 8 | phase % 5 * 16;
    for (size_t bytes = 0; bytes < 40000000; bytes += size + 16, count--) keep(size);
    free_all();
  }
}
