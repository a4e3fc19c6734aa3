// One malloc(0) block is lost. Another is kept, as is an empty new[] array whose only
// pointer sits just past the array cookie, which is the very end of its block.
// expect-leaked: 0 1
// expect-frame: lose_empty_block
#include <cstdlib>

#include "../scrub.h"

volatile int destroyed;
volatile std::size_t none = 0;

struct Item {
  ~Item() { destroyed = 1; }
};

void* volatile sink;
void* volatile kept_block;
Item* volatile kept_array;

__attribute__((noinline)) void keep_empty_blocks() {
  kept_block = std::malloc(none);
  kept_array = new Item[none];
}

__attribute__((noinline)) void lose_empty_block() {
  sink = std::malloc(none);  // site
  sink = nullptr;
}

int main() {
  keep_empty_blocks();
  lose_empty_block();
  scrub();
  return 0;
}
