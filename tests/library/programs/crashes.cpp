// Dies in the way that its argument names.
#include <malloc.h>
#include <unistd.h>

#include <backtrack/backtrack.hpp>
#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

#include "../../support/cpu.h"

volatile int zero = 0;

void write_to_null() { *reinterpret_cast<volatile int*>(8 + zero) = 1; }
void call_null() { reinterpret_cast<void (*)()>(+zero)(); }
void divide() {
  zero = 7 / zero;
  raw_call(SYS_tgkill, getpid(), gettid(), SIGFPE, 0);  // For a processor that does not trap that.
}
void fail_assert() { assert(zero == 1); }
void fail_our_assert() { BACKTRACK_ASSERT(zero == 1, "zero is " + std::to_string(zero)); }
void throw_inner() { throw backtrack::TracedError("inner"); }

void throw_nested() {
  try {
    throw_inner();
  } catch (...) {
    std::throw_with_nested(std::logic_error("outer"));
  }
}

void overflow() {
  if (zero == 0) overflow();
  zero = 0;
}

// With a second thread, glibc locks its arena, and aborts with the lock held.
void abort_inside_malloc() {
  std::thread([] {}).join();
  void* volatile block = std::malloc(5000);
  std::memset(block, 0xff, malloc_usable_size(block) + 8);
  block = std::malloc(100'000);
}

void free_twice() {
  backtrack::TrackingAllocator tracker;
  tracker.on_bad_free(backtrack::abort_on_bad_free);
  void* block = tracker.allocate(77);
  tracker.deallocate(block, 77);
  tracker.deallocate(block, 77);
}

void earlier_handler(int, siginfo_t* info, void*) { _exit(info->si_addr == reinterpret_cast<void*>(8) ? 42 : 1); }

int main(int, char** arguments) {
  const std::string_view way = arguments[1];
  if (way == "chained") {
    struct sigaction action{};
    action.sa_sigaction = earlier_handler;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);
  }
  if (way == "replaced") unlink(arguments[0]);
  backtrack::install_crash_handlers();
  backtrack::install_crash_handlers();
  BACKTRACK_ASSERT(zero == 0);

  if (way == "null" || way == "chained" || way == "replaced") write_to_null();
  if (way == "call") call_null();
  if (way == "divide") divide();
  if (way == "assert") fail_assert();
  if (way == "our-assert") fail_our_assert();
  if (way == "uncaught") throw_nested();
  if (way == "terminate") std::terminate();
  if (way == "overflow") overflow();
  if (way == "in-malloc") abort_inside_malloc();
  if (way == "bad-free") free_twice();
  if (way == "thread-overflow") {
    std::thread([] {
      backtrack::install_crash_handlers();
      overflow();
    }).join();
  }
}
