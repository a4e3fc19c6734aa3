// Each thread tells us where its stack is, so that a scan can leave the dead parts out. Each also gets a signal stack
// that the program does not see, on which our handlers run even when its own stack is tiny or has overflowed.
#include "preload/threads.hpp"

#include <pthread.h>
#include <threads.h>

#include <bit>
#include <csignal>

#include "capture/stack_memory.hpp"
#include "preload/exports.hpp"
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

constinit std::size_t control_block_size = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local Range own_signal_stack;

void use_own_signal_stack() {
  const stack_t stack{.ss_sp = os::pointer_to(own_signal_stack.begin), .ss_size = own_signal_stack.size()};
  if (!own_signal_stack.empty() && (os::signal_stack().ss_flags & SS_DISABLE) != 0)
    os::call(SYS_sigaltstack, &stack, nullptr);
}

void note_thread(scan::ThreadStack stack) {
  stack.control_block = os::cpu::thread_pointer();
  stack.storage.end = stack.control_block + control_block_size;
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
    launch->measure_stack(attributes);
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

  void measure_stack(const pthread_attr_t* attributes) {
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    if (attributes == nullptr) attributes = &defaults;
    void* bottom = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(attributes, &bottom, &size);
    // glibc stores the top, which is null unless the program gave a stack.
    given_bottom_ = os::address_of(bottom) + size == 0 ? 0 : os::address_of(bottom);
    pthread_attr_getstacksize(attributes, &stack_size_);
  }

  [[gnu::noinline]] void note_own_stack(Address frames_end) const {
    // glibc's stack ends less than a page above the control block, and a reused one may be larger than was asked for.
    const Address safe_bottom = os::cpu::thread_pointer() - stack_size_ + control_block_size + os::cpu::page_size;
    note_thread({.frames = {given_bottom_ != 0 ? given_bottom_ : safe_bottom, frames_end},
                 .storage = {.begin = frames_end},
                 .from_glibc = given_bottom_ == 0,
                 .argument = os::address_of(argument_)});
  }

  Routine routine_;
  void* argument_;
  Address given_bottom_;
  std::size_t stack_size_;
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
  // glibc describes its control block for debuggers. A field's description is its width, its count and its offset.
  if (const auto* size = find_definition("_thread_db_sizeof_pthread").as<const std::uint32_t*>())
    control_block_size = *size;
  if (const auto* field = find_definition("_thread_db_pthread_tid").as<const std::uint32_t*>()) {
    surroundings->thread_stacks.thread_id_offset = field[2];
  }
  std::size_t storage_size = control_block_size;
  std::size_t alignment = 0;
  if (const auto measure = find_definition("_dl_get_tls_static_info").as<void (*)(std::size_t*, std::size_t*)>()) {
    measure(&storage_size, &alignment);
  }
  note_thread({.frames = {0, capture::main_stack_top()},
               .storage = {.begin = os::cpu::thread_pointer() + control_block_size - storage_size},
               .from_glibc = true});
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
