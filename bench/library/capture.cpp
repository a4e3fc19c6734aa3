// The CPU time of capturing 16 frames, beside the peers. Exits 1 if a target is missed.
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>

#include <array>
#include <backtrack/backtrack.hpp>
#include <cstdio>
#include <cstdlib>

#include "common.hpp"

namespace {

using namespace bt::bench;

constexpr int depth = 16;
constexpr int rounds = 31;

struct Contender {
  const char* name;
  std::size_t (*capture)();
  std::size_t frames = depth;
  int repeats = 20'000;
  void (*enter)(Work*, void*) = descend<20>;
  std::vector<double> times;
};

void time_round(void* context) {
  auto& contender = *static_cast<Contender*>(context);
  const double start = cpu_nanoseconds();
  for (int i = 0; i < contender.repeats; ++i) {
    if (contender.capture() != contender.frames) std::abort();
  }
  contender.times.push_back((cpu_nanoseconds() - start) / contender.repeats);
}

std::size_t with_libunwind() {
  std::array<void*, depth> frames;
  return static_cast<std::size_t>(unw_backtrace(frames.data(), depth));
}

/// libunwind has a `backtrace` too, so glibc's is asked for by name.
std::size_t with_glibc() {
  static const auto capture = reinterpret_cast<int (*)(void**, int)>(dlsym(dlopen("libc.so.6", RTLD_NOW), "backtrace"));
  std::array<void*, depth> frames;
  return static_cast<std::size_t>(capture(frames.data(), depth));
}

std::size_t with_ours() { return backtrack::capture().size(); }

}  // namespace

int main() {
  unsetenv("BACKTRACK_TRACE");
  const auto plugin =
      reinterpret_cast<void (*)(Work*, void*)>(dlsym(dlopen(BENCH_PLUGIN, RTLD_NOW), "descend_in_plugin"));
  std::array contenders{
      Contender{"unw_backtrace", with_libunwind},
      Contender{"capture()", with_ours},
      Contender{"ErrorTrace::capture(), disabled", [] { return backtrack::ErrorTrace::capture().frames().size(); }, 0},
      Contender{"capture(), all frames in a plugin", with_ours, depth, 5000, plugin},
      Contender{"capture(0, Unwinder::precise)",
                [] { return backtrack::capture(0, backtrack::Unwinder::precise).size(); }},
      Contender{"glibc's backtrace", with_glibc, depth, 1000},
  };
  for (int round = 0; round < rounds; ++round) {
    for (Contender& contender : contenders) contender.enter(time_round, &contender);
  }

  const auto speed = [&](const Contender& contender) { return median(contenders[0].times) / median(contender.times); };
  std::puts("| 16 frames | CPU time | Speed, against `unw_backtrace` |\n|---|---|---|");
  for (const Contender& contender : contenders) {
    std::printf("| %s | %.0f ns | %.2fx |\n", contender.name, median(contender.times), speed(contender));
  }
  return speed(contenders[1]) >= 1.3 && speed(contenders[2]) > 10 ? 0 : 1;
}
