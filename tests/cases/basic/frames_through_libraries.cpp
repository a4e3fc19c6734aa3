// Between main and the allocation lie frames of the C library (qsort, raise), a signal
// trampoline and a frame of the C++ library, none of which keeps a frame pointer.
// expect-leaked: 1747 1
// expect-frame: lose_string_buffer
// expect-frame: on_signal
// expect-frame: compare_values
// expect-frame: sort_values
// expect-frame: main
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

#include "../scrub.h"

alignas(std::string) char storage[sizeof(std::string)];
volatile int signals_seen;

__attribute__((noinline)) void lose_string_buffer() {
  std::string* text = new (storage) std::string;
  text->reserve(1746);  // site
  __asm__ volatile("" : : "r"(text) : "memory");
  std::memset(storage, 0, sizeof storage);
}

void on_signal(int) {
  lose_string_buffer();  // site
  signals_seen = 1;
}

int compare_values(const void* left, const void* right) {
  if (!signals_seen) std::raise(SIGUSR1);  // site
  return *static_cast<const int*>(left) - *static_cast<const int*>(right);
}

__attribute__((noinline)) int sort_values() {
  int values[] = {3, 0, 2, 1};
  std::qsort(values, 4, sizeof values[0], compare_values);  // site
  return values[0];
}

int main() {
  std::signal(SIGUSR1, on_signal);
  int smallest = sort_values();  // site
  scrub();
  return smallest;
}
