// The program replaces only plain operator new and operator delete, on top of malloc and free.
// The array, nothrow and sized forms must still reach them, and nothing is mismatched.
// build: -std=c++17 -fsized-deallocation
// expect-leaked: 643 1
// expect-frame: lose_array
// expect-stdout: 4 allocations, 3 releases
#include <cstdio>
#include <cstdlib>
#include <new>

#include "../scrub.h"

static volatile int allocations, releases;

__attribute__((noinline)) void* operator new(std::size_t size) {
  void* block = std::malloc(size ? size : 1);
  if (!block) throw std::bad_alloc();
  allocations = allocations + 1;
  return block;
}

__attribute__((noinline)) void operator delete(void* block) noexcept {
  releases = releases + 1;
  std::free(block);
}

struct Record {
  char bytes[91];
};

Record* volatile record;
char* volatile text;

__attribute__((noinline)) void use_every_form() {
  record = new Record;
  delete record;
  record = new (std::nothrow) Record;
  delete record;
  record = nullptr;
  text = new char[229];
  delete[] text;
}

__attribute__((noinline)) void lose_array() {
  text = new char[643];  // site
  text = nullptr;
}

int main() {
  allocations = releases = 0;
  use_every_form();
  lose_array();
  scrub();
  std::printf("%d allocations, %d releases\n", allocations, releases);
  return 0;
}
