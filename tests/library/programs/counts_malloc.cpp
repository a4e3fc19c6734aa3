// Counts the calls of malloc during a process's first captures, and during captures that interrupt one another.
#include <fcntl.h>
#include <sys/time.h>

#include <backtrack/backtrack.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

extern "C" void* __libc_malloc(std::size_t size);

static volatile int calls = 0;
static volatile std::sig_atomic_t interruptions = 0;

extern "C" void* malloc(std::size_t size) noexcept {
  calls = calls + 1;
  return __libc_malloc(size);
}

static void capture_in_every_way() {
  static const int nowhere = open("/dev/null", O_WRONLY);
  std::array<backtrack::Address, 300> frames;
  if (backtrack::capture_into(frames, 1) == 0 || !backtrack::write_raw(nowhere, backtrack::capture())) std::abort();
}

int main() {
  const int before = calls;
  capture_in_every_way();
  std::signal(SIGALRM, [](int) {
    capture_in_every_way();
    interruptions = interruptions + 1;
  });
  itimerval timer{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  while (interruptions < 100) capture_in_every_way();
  timer = {};
  setitimer(ITIMER_REAL, &timer, nullptr);

  const int during = calls - before;
  const bool counted = !backtrack::capture_n(4).empty() && calls > before + during;
  std::printf("%d calls while capturing, and %s after\n", during, counted ? "more" : "none");
}
