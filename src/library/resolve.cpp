#include "library/resolve.hpp"

#include <pthread.h>

#include <backtrack/resolve.hpp>
#include <csignal>
#include <mutex>

#include "library/names.hpp"

namespace bt::library {
namespace {

/// Made on first use and never destroyed: a destructor or another thread may resolve while the process exits.
template <class T>
class Shared {
 public:
  auto use(auto&& work) {
    const std::scoped_lock lock(mutex);
    if (value_ == nullptr) value_ = new T;
    return work(*value_);
  }

  std::mutex mutex;

 private:
  T* value_ = nullptr;
};

// Two locks, so that placing never waits while debug files are read.
constinit Shared<capture::ModuleList> shared_modules;
constinit Shared<Names> shared_names;

[[gnu::constructor]] void hold_locks_across_fork() {
  const auto lock = [] {
    shared_names.mutex.lock();
    shared_modules.mutex.lock();
  };
  const auto unlock = [] {
    shared_modules.mutex.unlock();
    shared_names.mutex.unlock();
  };
  pthread_atfork(lock, unlock, unlock);
}

/// The message is short enough to need no memory.
backtrack::Resolved unless_out_of_memory(auto&& resolve) noexcept {
  try {
    return resolve();
  } catch (const std::bad_alloc&) {
    return {.error = backtrack::ResolveError{backtrack::ResolveError::Kind::out_of_memory, "out of memory"}};
  }
}

backtrack::Resolved name_placed(std::span<const Placed> placed) {
  return shared_names.use([&](Names& names) { return names.resolve(placed); });
}

/// A new thread inherits the mask, and so takes none of the program's signals.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

/// Reading a file is a cancellation point, and a cancellation would end the program in a function that cannot throw.
class Uncancellable {
 public:
  Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  Uncancellable(const Uncancellable&) = delete;
  ~Uncancellable() { pthread_setcancelstate(previous_, nullptr); }

 private:
  int previous_ = 0;
};

}  // namespace

std::vector<Placed> place(backtrack::Frames frames) {
  std::vector<Placed> placed;
  shared_modules.use(
      [&](capture::ModuleList& modules) { while_nothing_is_unloaded([&] { placed = place(frames, modules); }); });
  return placed;
}

}  // namespace bt::library

namespace backtrack {

Resolved resolve(Frames frames) noexcept {
  using namespace bt::library;
  const Uncancellable uncancellable;
  return unless_out_of_memory([&] { return name_placed(place(frames)); });
}

std::future<Resolved> resolve_async(Frames frames) {
  using namespace bt::library;
  auto work = [placed = place(frames)] { return unless_out_of_memory([&] { return name_placed(placed); }); };
  const SignalsBlocked blocked;
  // With both policies, work that cannot get a thread is done by whoever waits for it.
  return std::async(std::launch::async | std::launch::deferred, std::move(work));
}

}  // namespace backtrack
