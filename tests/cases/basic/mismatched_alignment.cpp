// A block from operator new with alignment 256 goes to operator delete with alignment 32.
// build: -std=c++17
// expect-leaked: 0 0
// expect-bad-frees: mismatched-alignment 1
// expect-frame: release_underaligned
#include <new>

void* volatile block;

__attribute__((noinline)) void release_underaligned() {
  ::operator delete(block, std::align_val_t(32));  // site
  block = nullptr;
}

int main() {
  block = ::operator new(768, std::align_val_t(256));
  release_underaligned();
  return 0;
}
