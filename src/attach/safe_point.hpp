// Finding a thread that can call dlopen.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "attach/images.hpp"
#include "attach/traced_thread.hpp"

namespace bt::attach {

/// dlopen takes the locks of the loader and of malloc. So it is safe only on a thread that is in the program's own
/// code, or waits in a system call for it, and was not called back from inside a library that has such locks.
class SafePoints {
 public:
  SafePoints(const RemoteMemory& memory, Images& images);

  /// Stops thread after thread, and returns the first that is at one, or null.
  std::unique_ptr<TracedThread> find(pid_t process, Clock::time_point deadline);

  /// Why none was, for a Refusal.
  std::string hindrance() const;

 private:
  /// A thread, and its line of /proc/PID/syscall.
  using Candidate = std::pair<pid_t, std::string>;

  std::vector<Candidate> list_candidates(pid_t process);
  bool is_at_safe_point(const TracedThread& thread);
  bool is_loader_busy() const;
  std::vector<Role> unwind(const TracedThread& thread);

  const RemoteMemory& memory_;
  Images& images_;
  /// Stopping them again would tell nothing new, and would start the timeout of an epoll_wait again each time.
  std::set<Candidate> unfit_sleepers_;
  bool was_loader_ever_idle_ = false;
  std::optional<long> call_left_alone_;
  const TracedThread* unwinding_ = nullptr;
  std::vector<Role> frames_;
  std::optional<Address> unknown_code_;
};

}  // namespace bt::attach
