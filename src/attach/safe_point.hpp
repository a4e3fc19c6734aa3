// Finding a thread that can call dlopen.
#pragma once

#include <vector>

#include "attach/images.hpp"
#include "attach/traced_thread.hpp"

namespace bt::attach {

/// Those that are worth stopping, and that a stop cannot harm. Sleepers come first, since they lose no work by it.
std::vector<pid_t> candidate_threads(pid_t process);

/// dlopen takes the locks of the loader and of malloc. So it is safe only on a thread that is in the program's own
/// code, or waits in a system call for it, and was not called back from inside a library that has such locks.
class SafePoints {
 public:
  SafePoints(const RemoteMemory& memory, Images& images);

  bool has(const TracedThread& thread);
  /// Reads the image that the last thread was in, if that was new. It takes too long for a thread to wait.
  void catch_up();

  /// Why no thread was at one, for a Refusal.
  std::string_view hindrance() const;

 private:
  bool is_loader_busy() const;
  std::vector<Role> unwind(const TracedThread& thread);

  const RemoteMemory& memory_;
  Images& images_;
  std::optional<Symbol> loader_state_;
  bool was_loader_ever_idle_ = false;
  bool was_loader_ever_busy_ = false;
  const TracedThread* unwinding_ = nullptr;
  std::vector<Role> frames_;
  std::optional<Address> unknown_code_;
};

}  // namespace bt::attach
