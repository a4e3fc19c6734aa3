#include "capture/maze.hpp"

#include <alloca.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ostream>
#include <utility>

#include "support/cpu.h"

namespace bt::capture {
namespace {

struct Path {
  std::mt19937& random;
  int depth;
  const std::function<void()>& visit;
  bool taken = false;
};

/// Goes on down, the first time that it is called.
void go_on(void* erased) {
  Path& path = *static_cast<Path*>(erased);
  if (!std::exchange(path.taken, true)) descend(path.random, path.depth - 1, path.visit);
}

void use(const void* pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

template <std::size_t Size, std::size_t Alignment = 16>
[[gnu::noinline]] void through_array(Path& path) {
  alignas(Alignment) std::array<char, Size> bytes;
  use(&bytes);
  go_on(&path);
  use(&bytes);
}

template <std::size_t Alignment>
[[gnu::noinline]] void through_alloca(Path& path) {
  alignas(Alignment) std::array<char, 64> fixed;
  void* const variable = alloca(16 + path.random() % 4 * 16);
  use(&fixed);
  use(variable);
  go_on(&path);
  use(variable);
}

[[gnu::noinline]] void through_saved_registers(Path& path) {
  asm volatile("" : : : CALLEE_SAVED);
  go_on(&path);
  use(&path);
}

[[gnu::noinline]] void through_qsort(Path& path) {
  std::array<int, 5> numbers{};
  qsort_r(
      numbers.data(), 2 + path.random() % 4, sizeof(int),
      [](const void* /*left*/, const void* /*right*/, void* next) {
        go_on(next);
        return 0;
      },
      &path);
}

[[gnu::noinline]] void through_printf(Path& path) {
  FILE* const stream = fopencookie(&path, "w", {.write = [](void* next, const char* /*bytes*/, std::size_t size) {
    go_on(next);
    return static_cast<ssize_t>(size);
  }});
  std::setvbuf(stream, nullptr, _IONBF, 0);
  std::fprintf(stream, "%d %s", 1, "two");
  std::fclose(stream);
}

[[gnu::noinline]] void through_ostream(Path& path) {
  struct Buffer : std::streambuf {
    Path* next = nullptr;
    int overflow(int letter) override {
      go_on(next);
      return letter;
    }
  } buffer;
  buffer.next = &path;
  std::ostream stream(&buffer);
  path.random() % 2 == 0 ? stream << 1.5 : stream << 42L;
}

[[gnu::noinline]] void through_catch(Path& path) {
  try {
    throw std::exception();
  } catch (const std::exception&) {
    go_on(&path);
  }
}

[[gnu::noinline]] void through_signal(Path& path) {
  struct sigaction action{};
  action.sa_sigaction = [](int /*number*/, siginfo_t* info, void* /*context*/) { go_on(info->si_value.sival_ptr); };
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGUSR1, &action, nullptr);
  pthread_sigqueue(pthread_self(), SIGUSR1, {.sival_ptr = &path});
  use(&path);
}

template <void (&Call)(void (*)(void*), void*)>
void through_assembly(Path& path) {
  Call(go_on, &path);
}

}  // namespace

void descend(std::mt19937& random, int depth, const std::function<void()>& visit) {
  constexpr std::array ways{through_array<8>,
                            through_array<200>,
                            through_array<5000>,
                            through_array<70000>,
                            through_array<64, 64>,
                            through_alloca<16>,
                            through_alloca<64>,
                            through_saved_registers,
                            through_qsort,
                            through_printf,
                            through_ostream,
                            through_catch,
                            through_signal,
                            through_assembly<call_from_odd_register_frame>,
                            through_assembly<call_from_expression_frame>};
  Path path{random, depth, visit};
  depth == 0 ? visit() : ways[random() % ways.size()](path);
}

}  // namespace bt::capture
