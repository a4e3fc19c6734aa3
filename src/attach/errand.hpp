// The attacher's half of os/errand.hpp.
#pragma once

#include <memory>
#include <string>

#include "attach/filters.hpp"
#include "attach/images.hpp"
#include "posix/descriptor.hpp"

namespace bt::attach {

/// All is made ready here, so that the thread waits for no more than the copying.
class Errand {
 public:
  /// Throws Refusal.
  Errand(os::errand::Order order, const RemoteMemory& memory, const Images& images, std::span<const Filter> filters);

  /// The thread is at a safe point. False if something came in between, and then it has done nothing.
  bool send(TracedThread& thread);
  /// For when the thread has been let go. Empty for success, and nothing while it is not there.
  std::optional<std::string> answer() const;

 private:
  void take_library();
  bool fill(pid_t thread, int descriptor);

  const RemoteMemory& memory_;
  Address code_ = 0;
  std::string library_;  ///< Empty if it is loaded.
  std::unique_ptr<os::errand::Mailbox> mailbox_ = std::make_unique<os::errand::Mailbox>();
  std::size_t mailbox_offset_ = 0;
  std::size_t mailbox_used_ = offsetof(os::errand::Mailbox, filters);
  posix::Descriptor file_;
};

}  // namespace bt::attach
