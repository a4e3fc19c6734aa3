#pragma once

#include <sys/types.h>

#include <optional>
#include <stdexcept>
#include <string>

namespace bt::attach {

/// Its message has the cause and then the remedy, and goes on from "cannot attach to process 4711:".
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What bears on whether the kernel lets us trace a thread.
struct Standing {
  pid_t tracer = 0;
  std::string tracer_name;
  bool is_ours = false;  ///< It has our user and group ids, all of them.
  bool are_we_root = false;
  int ptrace_scope = 0;  ///< Yama's, or 0 without it.

  static Standing of(pid_t thread);
};

/// For when the kernel has said no.
Refusal explain_denial(const Standing& standing);

}  // namespace bt::attach
