// A seccomp filter may kill the process for a system call that the program itself would never make. So the runtime
// keeps a copy of each filter that it sees installed, and runs it on its own calls first.
#pragma once

#include <linux/filter.h>

#include <span>

#include "os/cpu.hpp"

namespace bt::os {

/// Whether a seccomp program lets this call through untouched.
bool filter_allows(std::span<const sock_filter> program, long number, const cpu::SystemCallArguments& arguments);

/// Makes all threads obey `program` for as long as the object lives, and for good once it is kept. It is made before
/// the kernel has the filter, so that no call can slip in between.
class PendingFilter {
 public:
  explicit PendingFilter(std::span<const sock_filter> program);
  PendingFilter(const PendingFilter&) = delete;
  ~PendingFilter();

  void keep() { kept_ = true; }

 private:
  std::size_t slot_;
  bool kept_ = false;
};

/// For a filter that the kernel has already. One that is obeyed is not stored again.
void obey_filter(std::span<const sock_filter> program);

/// The filter that SECCOMP_MODE_STRICT amounts to.
std::span<const sock_filter> strict_filter();

bool is_sandboxed();
bool sandbox_allows(long number, const cpu::SystemCallArguments& arguments);

}  // namespace bt::os
