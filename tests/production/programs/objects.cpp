// Makes objects at each SIGUSR1, and fails to make one that is too large.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <memory>
#include <new>
#include <vector>

struct alignas(64) Aligned {
  char bytes[192];
};

std::vector<std::unique_ptr<long>> numbers;
std::vector<std::unique_ptr<Aligned>> aligned;
char* volatile sink;
volatile std::size_t too_large = std::size_t{1} << 60;

[[gnu::noinline]] long* make_number() { return new long; }
[[gnu::noinline]] Aligned* make_aligned() { return new Aligned; }

int main() {
  sigset_t step;
  sigemptyset(&step);
  sigaddset(&step, SIGUSR1);
  sigprocmask(SIG_BLOCK, &step, nullptr);
  numbers.reserve(10000);
  aligned.reserve(10000);
  for (int signal = 0, round = 0;; ++round) {
    std::printf("step %d\n", round);
    std::fflush(stdout);
    sigwait(&step, &signal);
    for (int i = 0; i < 2000; ++i) numbers.emplace_back(make_number());
    for (int i = 0; i < 100; ++i) aligned.emplace_back(make_aligned());
    numbers.resize(numbers.size() - 1000);
    try {
      sink = new char[too_large];
      return 1;
    } catch (const std::bad_alloc&) {
    }
  }
}
