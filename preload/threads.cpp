// Each thread tells us where its stack is, so that a scan can leave the dead parts out. Each also gets a signal stack
// that the program does not see, on which our handlers run even when its own stack is tiny or has overflowed.
#include "preload/threads.hpp"

#include <pthread.h>
#include <threads.h>

#include <bit>
#include <csignal>
#include <memory>

#include "os/glibc/threads.hpp"
#include "preload/interpose.hpp"
#include "preload/live.hpp"
#include "preload/runtime.hpp"

namespace bt::preload {
namespace {

using os::Address;
using os::Range;
using Routine = void* (*)(void*);

constinit Next<int(pthread_t*, const pthread_attr_t*, Routine, void*)> next_pthread_create("pthread_create");
constinit Next<int(thrd_t*, thrd_start_t, void*)> next_thrd_create("thrd_create");
constinit Next<int(const stack_t*, stack_t*)> next_sigaltstack("sigaltstack");

[[gnu::tls_model("initial-exec")]] constinit thread_local Range own_signal_stack;

void use_own_signal_stack() {
  const stack_t stack{.ss_sp = os::pointer_to(own_signal_stack.begin), .ss_size = own_signal_stack.size()};
  if (!own_signal_stack.empty() && (os::signal_stack().ss_flags & SS_DISABLE) != 0)
    os::call(SYS_sigaltstack, &stack, nullptr);
}

void note_thread(scan::ThreadStack stack) {
  stack.control_block = os::cpu::thread_pointer();
  stack.thread_id = os::thread_id();
  own_signal_stack = surroundings->thread_stacks.add(stack);
  use_own_signal_stack();
}

/// What a new thread is to do. Until it runs, this may hold the only pointer to its argument.
class Launch {
 public:
  /// Null if there is no room.
  static Launch* prepare(Routine routine, void* argument, const pthread_attr_t* attributes) {
    auto* const launch = static_cast<Launch*>(os::allocate(sizeof(Launch)));
    if (launch == nullptr) return nullptr;
    launch->routine_ = routine;
    launch->argument_ = argument;
    std::construct_at(&launch->stack_, attributes);
    surroundings->registered.add(launch->root());
    return launch;
  }

  static void* run(void* erased) {
    auto* const launch = static_cast<Launch*>(erased);
    const Routine routine = launch->routine_;
    void* const argument = launch->argument_;
    launch->note_own_stack(BT_CALL_SITE().sp);
    launch->discard();
    return routine(argument);  // A tail call, which leaves no frame of ours.
  }

  void discard() {
    surroundings->registered.remove(root());
    os::deallocate(this, sizeof(Launch));
  }

 private:
  Range root() const { return Range::of(&argument_, sizeof argument_); }

  [[gnu::noinline]] void note_own_stack(Address frames_end) const {
    note_thread({.frames = {stack_.bottom(), frames_end},
                 .storage = {frames_end, glibc::control_block_end()},
                 .from_glibc = stack_.is_mapped_by_glibc(),
                 .argument = os::address_of(argument_)});
  }

  Routine routine_;
  void* argument_;
  glibc::StackRequest stack_;
};

/// `create(routine, argument)` starts the thread, and returns 0 if it did.
int create_thread(Routine routine, void* argument, const pthread_attr_t* attributes, auto&& create) {
  Launch* const launch = is_tracking() ? Launch::prepare(routine, argument, attributes) : nullptr;
  const bool is_first = __libc_single_threaded != 0;
  const int error = launch != nullptr ? create(Launch::run, launch) : create(routine, argument);
  if (error != 0 && launch != nullptr) launch->discard();
  if (is_first) listen_for_requests();
  return error;
}

}  // namespace

void note_main_thread() {
  glibc::learn_thread_layout();
  note_thread({.frames = {0, glibc::main_stack_top()}, .storage = glibc::main_thread_storage(), .from_glibc = true});
}

extern "C" {

BT_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, Routine routine,
                             void* argument) noexcept {
  return create_thread(routine, argument, attributes,
                       [&](Routine start, void* data) { return next_pthread_create(thread, attributes, start, data); });
}

/// Its routine returns an int, in the same register as the other's pointer.
BT_EXPORT int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return create_thread(std::bit_cast<Routine>(routine), argument, nullptr, [&](Routine start, void* data) {
    return next_thrd_create(thread, std::bit_cast<thrd_start_t>(start), data);
  });
}

BT_EXPORT int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  const int result = next_sigaltstack(stack, old);
  if (result != 0 || own_signal_stack.empty()) return result;
  if (old != nullptr && os::address_of(old->ss_sp) == own_signal_stack.begin) *old = {.ss_flags = SS_DISABLE};
  if (stack != nullptr) use_own_signal_stack();
  return 0;
}

}  // extern "C"

}  // namespace bt::preload
