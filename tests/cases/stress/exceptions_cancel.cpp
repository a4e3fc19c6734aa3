// Unwinds by exception, pthread_exit and pthread_cancel through destructors that allocate.
// malloc and free must not act on a pending cancellation.
// expect-leaked: 240 1
// expect-stdout: ok
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <atomic>
#include <exception>
#include <stdexcept>
#include <string>

#include "../check.h"
#include "../lose.h"

static std::atomic<int> destroyed, rethrown, passed_malloc;

static void churn(size_t size) {
  void* volatile block = malloc(size);
  CHECK(block);
  free(block);
}

struct Guard {
  std::string text = std::string(100, 'a');
  ~Guard() {
    churn(300);
    destroyed++;
  }
};

__attribute__((noinline)) static void unwind_from(int depth, void (*leave)()) {
  Guard guard;
  if (depth > 1)
    unwind_from(depth - 1, leave);
  else
    leave();
}

static void by_throw() { throw std::runtime_error(std::string(200, 'e')); }

static void by_exit() { pthread_exit(nullptr); }

static void by_cancel() {
  for (;;) pause();
}

__attribute__((noinline)) static void churn_on_fresh_pages(int pages) {
  volatile char page[4096];
  page[0] = 1;
  if (pages > 1)
    churn_on_fresh_pages(pages - 1);
  else
    churn(50);
  page[1] = page[0];
}

static void by_pending_cancel() {
  pthread_cancel(pthread_self());
  churn_on_fresh_pages(16);
  passed_malloc++;
  pthread_testcancel();
}

static void* run(void* leave) {
  std::exception_ptr error;
  try {
    unwind_from(5, reinterpret_cast<void (*)()>(leave));
  } catch (const std::runtime_error&) {
    error = std::current_exception();
  } catch (...) {
    rethrown++;
    throw;
  }
  try {
    CHECK(error);
    std::rethrow_exception(error);
  } catch (const std::exception& caught) {
    CHECK(strlen(caught.what()) == 200);
  }
  return nullptr;
}

int main() {
  constexpr int kRounds = 100;
  void (*const ways[4])() = {by_throw, by_exit, by_cancel, by_pending_cancel};
  for (int round = 0; round < kRounds; round++) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) CHECK(pthread_create(&threads[i], nullptr, run, reinterpret_cast<void*>(ways[i])) == 0);
    pthread_cancel(threads[2]);
    for (int i = 0; i < 4; i++) {
      void* result;
      pthread_join(threads[i], &result);
      CHECK(result == (i < 2 ? nullptr : PTHREAD_CANCELED));
    }
  }
  CHECK(destroyed == kRounds * 4 * 5 && rethrown == kRounds * 3 && passed_malloc == kRounds);
  lose_block(240);
  scrub();
  puts("ok");
}
