// Requests that overflow or cannot be met must fail the standard way: null with ENOMEM from
// the C functions, and the new-handler followed by bad_alloc from operator new.
// expect-leaked: 0 0
// expect-stdout: calloc 1, reallocarray 1, malloc 1, nothrow 1, handler 1, bad_alloc 1
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

void* volatile sink;
volatile std::size_t wraps_when_doubled = SIZE_MAX / 2 + 9;
volatile std::size_t wraps_with_header = SIZE_MAX - 7;
volatile std::size_t impossible = SIZE_MAX / 4;
static volatile int handler_calls;

static int refused(void* result) {
  sink = result;
  volatile int* error = &errno;
  int ok = sink == nullptr && *error == ENOMEM;
  *error = 0;
  return ok;
}

static void give_up() {
  handler_calls = handler_calls + 1;
  std::set_new_handler(nullptr);
}

int main() {
  int from_calloc = refused(std::calloc(wraps_when_doubled, 2));
  int from_reallocarray = refused(reallocarray(nullptr, wraps_when_doubled, 2));
  int from_malloc = refused(std::malloc(wraps_with_header));
  sink = ::operator new(impossible, std::nothrow);
  int from_nothrow = sink == nullptr;
  int thrown = 0;
  std::set_new_handler(give_up);
  try {
    sink = ::operator new(impossible);
  } catch (const std::bad_alloc&) {
    thrown = 1;
  }
  std::printf("calloc %d, reallocarray %d, malloc %d, nothrow %d, handler %d, bad_alloc %d\n", from_calloc,
              from_reallocarray, from_malloc, from_nothrow, handler_calls, thrown);
  return 0;
}
