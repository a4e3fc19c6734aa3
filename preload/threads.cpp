// Starting a thread, and giving it a signal stack.
#include "runtime/threads.hpp"

#include <pthread.h>
#include <threads.h>

#include <bit>

#include "preload/interpose.hpp"
#include "runtime/live.hpp"

namespace bt::preload {
namespace {

using Routine = ThreadStart::Routine;

constinit Next<int(pthread_t*, const pthread_attr_t*, Routine, void*)> next_pthread_create("pthread_create");
constinit Next<int(thrd_t*, thrd_start_t, void*)> next_thrd_create("thrd_create");
constinit Next<int(const stack_t*, stack_t*)> next_sigaltstack("sigaltstack");

/// `create(routine, argument)` starts the thread, and returns 0 if it did.
int create_thread(Routine routine, void* argument, const pthread_attr_t* attributes, const track::Caller& caller,
                  auto&& create) {
  ThreadStart* const start = is_tracking() ? ThreadStart::prepare(routine, argument, attributes, caller) : nullptr;
  const bool is_first = __libc_single_threaded != 0;
  const int error = start != nullptr ? create(ThreadStart::run, start) : create(routine, argument);
  if (error != 0 && start != nullptr) start->discard();
  if (is_first) listen_for_requests();
  return error;
}

}  // namespace

extern "C" {

BT_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, Routine routine,
                             void* argument) noexcept {
  return create_thread(routine, argument, attributes, BT_CALLER(),
                       [&](Routine start, void* data) { return next_pthread_create(thread, attributes, start, data); });
}

/// Its routine returns an int, in the same register as the other's pointer.
BT_EXPORT int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return create_thread(std::bit_cast<Routine>(routine), argument, nullptr, BT_CALLER(), [&](Routine start, void* data) {
    return next_thrd_create(thread, std::bit_cast<thrd_start_t>(start), data);
  });
}

BT_EXPORT int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  const int result = next_sigaltstack(stack, old);
  if (result != 0) return result;
  if (old != nullptr && is_own_signal_stack(*old)) *old = {.ss_flags = SS_DISABLE};
  if (stack != nullptr) use_own_signal_stack();
  return 0;
}

}  // extern "C"

}  // namespace bt::preload
