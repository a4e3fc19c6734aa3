#pragma once

#include <atomic>
#include <cstdint>

#include "os/signals.hpp"
#include "os/system_call.hpp"

namespace bt::os {

/// Sleeps while `word` holds `expected`, until woken or, if it is not zero, until `timeout` has passed.
void wait_while(const std::atomic<std::uint32_t>& word, std::uint32_t expected, Nanoseconds timeout = 0);
void wake_all(const std::atomic<std::uint32_t>& word);

/// A lock for the slow paths inside malloc.
///
/// Its holder has every signal blocked. So no handler can come back in on the same thread, leave by longjmp or call
/// exit with the lock held, and no thread is ever stopped for a scan while it holds one.
///
/// A fork does not wait for it. The child finds every lock open, so what a lock guards must be fit to use after each
/// single store.
class Mutex {
 public:
  /// To be called in a new child, before anything takes a lock.
  static void open_all_after_fork();

 private:
  friend class Lock;
  friend class TryLock;
  /// Zero when open. Otherwise the holder's generation of forks, times two, plus one if somebody waits.
  std::atomic<std::uint32_t> state_ = 0;
};

class Lock {
 public:
  explicit Lock(Mutex& mutex);
  Lock(const Lock&) = delete;
  ~Lock();

 private:
  SignalMask blocked_;
  Mutex& mutex_;
};

/// For work that can be left undone. It blocks no signal, which spares two system calls, and so a mutex that it is used
/// on must never be waited for.
class TryLock {
 public:
  /// It spins for some microseconds at most.
  explicit TryLock(Mutex& mutex);
  TryLock(const TryLock&) = delete;
  ~TryLock();

  explicit operator bool() const { return mutex_ != nullptr; }

 private:
  Mutex* mutex_ = nullptr;
};

}  // namespace bt::os
