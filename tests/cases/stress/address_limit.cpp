// Limits its address space to 1 GiB and allocates until nothing is left. At least 256 MiB must be
// available; then malloc and realloc must fail cleanly, and new must call its handler and throw.
// expect-leaked: 304 1
// expect-stdout: ok
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <cerrno>
#include <new>

#include "../check.h"
#include "../lose.h"

constexpr size_t kMiB = 1 << 20, kLimit = 1024 * kMiB;
struct Link {
  Link* next;
};
static Link* volatile chain;
static void* volatile result;
static int handler_calls;

static size_t exhaust() {
  size_t total = 0;
  for (size_t size = 16 * kMiB; size >= 64; size /= 4) {
    errno = 0;
    while (auto* link = static_cast<Link*>(malloc(size))) {
      link->next = chain;
      chain = link;
      total += size;
      CHECK(total <= kLimit);
    }
    CHECK(*const_cast<volatile int*>(&errno) == ENOMEM);
  }
  return total;
}

static void give_up() {
  handler_calls++;
  std::set_new_handler(nullptr);
}

__attribute__((noinline)) static void run_out_of_memory() {
  char* volatile text = strdup("survives");
  CHECK(exhaust() >= 256 * kMiB);
  CHECK(!(result = realloc(text, 512 * kMiB)) && strcmp(text, "survives") == 0);
  CHECK(!(result = calloc(512, kMiB)));
  CHECK(!(result = operator new(512 * kMiB, std::nothrow)));
  std::set_new_handler(give_up);
  try {
    result = operator new(512 * kMiB);
    CHECK(!"new returned");
  } catch (const std::bad_alloc&) {
    CHECK(handler_calls == 1);
  }
  free(text);
  while (Link* link = chain) {
    chain = link->next;
    free(link);
  }
}

int main() {
  const rlimit limit = {kLimit, kLimit};
  lose_block(304);
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  run_out_of_memory();
  scrub();
  puts("ok");
}
