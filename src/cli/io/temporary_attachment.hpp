#pragma once

#include "run/live_process.hpp"

namespace bt::cli {

/// Asks on the terminal. False if there is none.
bool user_wants_to_attach(const run::LiveProcess& process);

/// Attaches, and detaches when it ends. So that it can, the signals that would end us only ask for that meanwhile.
class TemporaryAttachment {
 public:
  explicit TemporaryAttachment(const run::LiveProcess& process);
  TemporaryAttachment(const TemporaryAttachment&) = delete;
  ~TemporaryAttachment();

  static bool is_asked_to_end();

 private:
  const run::LiveProcess& process_;
};

}  // namespace bt::cli
