// Runs 2,000 short threads whose thread_local and key destructors allocate, up to the last destructor round.
// Every fiftieth thread leaks in that last round.
// expect-leaked: 1280 40
// expect-stdout: ok
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <atomic>
#include <climits>
#include <cstdint>
#include <string>

#include "../check.h"
#include "../lose.h"

constexpr int kThreads = 2000, kBatch = 8, kKeys = 40;
static pthread_key_t keys[kKeys];
static std::atomic<int> destructor_calls;

struct Farewell {
  std::string text = std::string(100, 'a');
  ~Farewell() {
    text += std::string(1000, 'b');
    destructor_calls++;
  }
};

struct Round {
  int number;
  bool leaks;
};

static void destroy_round(void* value) {
  Round round = *static_cast<Round*>(value);
  delete static_cast<Round*>(value);
  destructor_calls++;
  if (round.number < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(keys[kKeys - 1], new Round{round.number + 1, round.leaks});
  } else if (round.leaks) {
    lose_block(32);
    scrub();
  }
}

static void* run(void* index) {
  thread_local Farewell farewell;
  CHECK(farewell.text.size() == 100);
  // libc allocates for a high key and for this message, and frees both after every destructor has run.
  pthread_setspecific(keys[kKeys - 1], new Round{1, reinterpret_cast<intptr_t>(index) % 50 == 0});
  CHECK(strerror(123456)[0] != '\0');
  return nullptr;
}

int main() {
  for (pthread_key_t& key : keys) CHECK(pthread_key_create(&key, destroy_round) == 0);
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, 256 << 10);
  for (intptr_t first = 0; first < kThreads; first += kBatch) {
    pthread_t threads[kBatch];
    for (int i = 0; i < kBatch; i++)
      CHECK(pthread_create(&threads[i], &attr, run, reinterpret_cast<void*>(first + i)) == 0);
    for (pthread_t thread : threads) pthread_join(thread, nullptr);
  }
  pthread_attr_destroy(&attr);
  CHECK(destructor_calls == kThreads * (1 + PTHREAD_DESTRUCTOR_ITERATIONS));
  puts("ok");
}
