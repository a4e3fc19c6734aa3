// Prints what the shadow stack holds after each way of leaving a function: `scene: innermost ... outermost`.
#include <alloca.h>
#include <pthread.h>

#include <backtrack/trace.hpp>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#define FRAME extern "C" __attribute__((noinline))
#define KEEP_FRAME asm volatile("")

extern "C" void bare_outer(void (*callback)());

static const char* scene;
static std::jmp_buf landing;
static volatile int zero = 0;

// Prints return addresses from the start of the program, which is what addr2line takes.
extern "C" char __executable_start;
extern "C" char etext;
FRAME void look() {
  const auto trace = backtrack::capture<32>(0, backtrack::Unwinder::instrumented);
  std::printf("%s:", scene);
  for (const backtrack::Address frame : trace) {
    const auto* const call = reinterpret_cast<const char*>(frame - 1);
    if (&__executable_start <= call && call < &etext) std::printf(" %#tx", call - &__executable_start);
  }
  std::puts(trace.truncated ? " cut" : "");
}

FRAME void small() {
  look();
  KEEP_FRAME;
}

// Its frame covers those that were left, and does not overwrite them.
FRAME void large() {
  volatile char room[4000];
  room[0] = 0;
  look();
  room[0] = room[0];
}

FRAME void with_stack_arguments(long a, long b, long c, long d, long e, long f, long g) {
  look();
  zero = a + b + c + d + e + f + g > 0;
}

__attribute__((always_inline)) inline void inlined() { small(); }

FRAME void with_inlined_and_alloca() {
  static_cast<volatile char*>(alloca(100 + zero))[0] = 0;
  inlined();
  inlined();
  KEEP_FRAME;
}

FRAME int compare(const void*, const void*) {
  look();
  return 0;
}

FRAME void leave(int depth, bool by_exception) {
  if (depth > 0) leave(depth - 1, by_exception);
  if (zero == 0 && by_exception) throw 0;
  if (zero == 0) std::longjmp(landing, 1);
}

FRAME void after_leaving(bool by_exception, int times, int next) {
  for (volatile int i = 0; i < times;) {
    i = i + 1;
    try {
      if (setjmp(landing) == 0) leave(3, by_exception);
    } catch (int) {
    }
  }
  int pair[2] = {};
  if (next == 0) look();
  if (next == 1) small();
  if (next == 2) large();
  if (next == 3) with_stack_arguments(zero, zero, zero, zero, zero, zero, zero);
  if (next == 4) std::qsort(pair, 2, sizeof(int), compare);
  KEEP_FRAME;
}

// Those that are left have the same return addresses as those that go on.
FRAME void recurse(int depth) {
  if (depth == 5 && zero == 0) throw 0;
  try {
    if (depth < 5) recurse(depth + 1);
  } catch (int) {
    if (depth != 2) throw;
    large();
  }
  KEEP_FRAME;
}

FRAME void handler(int) {
  look();
  KEEP_FRAME;
}

FRAME void interrupted(int flags) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(SIGUSR1, &action, nullptr);
  std::raise(SIGUSR1);
  KEEP_FRAME;
}

FRAME void* in_thread(void*) {
  small();
  return nullptr;
}

int main() {
  scene = "no tables";
  bare_outer(look);
  scene = "inlined";
  with_inlined_and_alloca();
  for (int next = 0; next < 5; ++next) {
    scene = "longjmp";
    after_leaving(false, 1, next);
    scene = "exception";
    after_leaving(true, 1, next);
  }
  scene = "many";
  after_leaving(false, 600'000, 1);
  scene = "recursion";
  recurse(0);
  scene = "signal";
  interrupted(0);
  static char signal_stack[1 << 16];
  const stack_t stack{signal_stack, 0, sizeof signal_stack};
  sigaltstack(&stack, nullptr);
  scene = "signal stack";
  interrupted(SA_ONSTACK);
  scene = "thread";
  pthread_t thread;
  pthread_create(&thread, nullptr, in_thread, nullptr);
  pthread_join(thread, nullptr);
}
