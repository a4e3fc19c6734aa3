// Stops the other threads with a signal, since gdb, strace and containers all deny ptrace.
#pragma once

#include <span>

#include "os/glibc/threads.hpp"
#include "os/vector.hpp"
#include "scan/thread.hpp"

namespace bt::scan {

/// No program blocks it. glibc's own signals are passed on to its handler; ours come from sigqueue.
inline constexpr int stop_signal = os::glibc::reserved_signal;

/// Takes the stop signal, if glibc has it. Those that are neither ours nor its own go to `on_request`.
void listen_for_stop_signal(os::SignalHandler on_request = nullptr);

/// While it lives, all threads but the calling one stand still. One at a time in a process, and the caller has all
/// signals blocked.
class StoppedThreads {
 public:
  explicit StoppedThreads(const Thread& caller);
  StoppedThreads(const StoppedThreads&) = delete;
  ~StoppedThreads();

  /// False if a thread is still running, so that its roots cannot be seen.
  bool complete() const { return complete_; }
  /// The caller comes first.
  std::span<const Thread> all() const { return threads_; }

  /// Threads that had even the stop signal blocked, and were taken as they slept. Most of their registers are unseen.
  bool has_unstopped_threads() const { return !unstopped_.empty(); }
  bool unstopped_lay_still() const;

 private:
  struct Unstopped {
    os::Task task;
    std::uint64_t context_switches;
  };
  struct StopRequest;

  bool ask_new_threads(os::Vector<StopRequest>& requests);
  bool settle(const StopRequest& request, os::Nanoseconds waited);

  os::Vector<Thread> threads_;
  os::Vector<Unstopped> unstopped_;
  bool complete_ = true;
};

}  // namespace bt::scan
