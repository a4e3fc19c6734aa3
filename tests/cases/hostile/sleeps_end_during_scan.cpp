// Sleeps and a timer run out while its large heap is scanned. Plainly it would be gone by then, so they must not go
// off.
// expect-leaked: 0 0
// expect-stdout: result
#include <sys/time.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

void* volatile list;

int main() {
  for (long i = 0; i < 20'000'000; ++i) {
    auto* node = static_cast<void**>(std::malloc(8));
    *node = list;
    list = node;
  }
  for (int i = 0; i < 16; ++i) {
    std::thread([] {
      std::this_thread::sleep_for(std::chrono::milliseconds(150));
      std::abort();
    }).detach();
  }
  const itimerval soon{{}, {0, 150'000}};
  setitimer(ITIMER_REAL, &soon, nullptr);
  std::puts("result");
}
