// An array from new[] is released with free().
// expect-leaked: 0 0
// expect-bad-frees: mismatched-family 1
// expect-frame: release_with_free
#include <cstdlib>

char* volatile text;

__attribute__((noinline)) void release_with_free() {
  std::free(text);  // site
  text = nullptr;
}

int main() {
  text = new char[263];  // allocated
  release_with_free();
  return 0;
}
