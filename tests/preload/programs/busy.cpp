// Uses every allocating function on several threads, and forks meanwhile. It leaks 15 blocks of 7,096 bytes in all, and
// frees one block twice. With an argument, it then crashes.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "../../cases/check.h"
#include "../../cases/scrub.h"

void* volatile sink;
void* volatile kept[1000];

__attribute__((noinline)) void lose_one_of_each() {
  void* block = nullptr;
  constexpr std::align_val_t wide{64};
  sink = malloc(8);
  sink = calloc(2, 4);
  sink = realloc(malloc(2000), 8);
  sink = reallocarray(nullptr, 2, 4);
  CHECK(posix_memalign(&block, 128, 8) == 0);
  sink = aligned_alloc(256, 256);
  sink = memalign(512, 8);
  sink = valloc(8);
  sink = pvalloc(8);
  sink = operator new(448);
  sink = operator new(448, std::nothrow);
  sink = operator new(448, wide);
  sink = operator new[](448);
  sink = operator new[](448, wide);
  sink = operator new[](448, wide, std::nothrow);
  sink = nullptr;
  explicit_bzero(&block, sizeof block);
}

void churn() {
  std::vector<std::string> texts;
  for (int i = 0; i < 20000; ++i) texts.emplace_back(i % 300, 'x');
}

int main(int argc, char**) {
  for (int i = 0; i < 1000; ++i) kept[i] = malloc(i % 20);
  std::thread(lose_one_of_each).join();
  std::thread other(churn);
  if (fork() == 0) {
    free(sink = malloc(10));
    _exit(0);
  }
  churn();
  other.join();
  CHECK(wait(nullptr) > 0);

  sink = malloc(4);
  free(sink);
  free(sink);
  puts("done");
  fflush(stdout);
  scrub();
  if (argc > 1) *static_cast<volatile int*>(nullptr) = 1;
}
