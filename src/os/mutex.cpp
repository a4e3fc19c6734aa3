#include "os/mutex.hpp"

#include <linux/futex.h>

#include <climits>

#include "os/assert.hpp"

namespace bt::os {
namespace {

constexpr std::uint32_t awaited = 1;
constinit std::uint32_t held_in_this_process = 2;

}  // namespace

void wait_while(const std::atomic<std::uint32_t>& word, std::uint32_t expected, Nanoseconds timeout) {
  const timespec limit{static_cast<time_t>(timeout / second), static_cast<long>(timeout % second)};
  call(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, timeout == 0 ? nullptr : &limit);
}

void wake_all(const std::atomic<std::uint32_t>& word) { call(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

void Mutex::open_all_after_fork() { held_in_this_process += 2; }

Lock::Lock(Mutex& mutex) : mutex_(mutex) {
  const std::uint32_t held = held_in_this_process;
  std::atomic<std::uint32_t>& state = mutex_.state_;
  for (;;) {
    std::uint32_t seen = state.load(std::memory_order_relaxed);
    if ((seen & ~awaited) != held) {
      if (state.compare_exchange_weak(seen, held, std::memory_order_acquire)) return;
    } else if (state.compare_exchange_weak(seen, held | awaited, std::memory_order_relaxed)) {
      wait_while(state, held | awaited);
    }
  }
}

Lock::~Lock() {
  const std::uint32_t state = mutex_.state_.exchange(0, std::memory_order_release);
  BT_ASSERT((state & ~awaited) == held_in_this_process);
  if ((state & awaited) != 0) wake_all(mutex_.state_);
}

TryLock::TryLock(Mutex& mutex) {
  constexpr int spins = 20000;
  const std::uint32_t held = held_in_this_process;
  for (int i = 0; i < spins; ++i) {
    std::uint32_t seen = mutex.state_.load(std::memory_order_relaxed);
    if (seen == (held | awaited)) return;
    if (seen != held && mutex.state_.compare_exchange_strong(seen, held, std::memory_order_acquire)) {
      mutex_ = &mutex;
      return;
    }
  }
  // The holder has probably lost its processor. Until it is back, the next callers need not spin.
  std::uint32_t seen = held;
  mutex.state_.compare_exchange_strong(seen, held | awaited, std::memory_order_relaxed);
}

TryLock::~TryLock() {
  if (mutex_ != nullptr) mutex_->state_.store(0, std::memory_order_release);
}

}  // namespace bt::os
