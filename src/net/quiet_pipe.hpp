#pragma once

#include <csignal>
#include <ctime>

namespace bt::net {

/// While it lives, this thread's writes to a closed socket fail, and raise no SIGPIPE. Ignoring the signal would do
/// that too, but a checked program would inherit it, and our own output would no longer end at a closed pipe.
class QuietPipe {
 public:
  QuietPipe() {
    ::sigemptyset(&pipe_);
    ::sigaddset(&pipe_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  QuietPipe(const QuietPipe&) = delete;
  QuietPipe& operator=(const QuietPipe&) = delete;
  ~QuietPipe() {
    const timespec now{};
    ::sigtimedwait(&pipe_, nullptr, &now);
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

}  // namespace bt::net
