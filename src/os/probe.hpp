// Asks the kernel whether an access would fault. Each answer costs a system call.
#pragma once

#include <linux/futex.h>

#include "os/signals.hpp"
#include "os/system_call.hpp"

namespace bt::os {

/// The kernel reads the new mask before it looks at `how`. So this changes nothing, is in every sandbox's allow list,
/// and tells EFAULT from EINVAL.
inline bool is_readable(Address address) {
  const Address word = align_down(address, sizeof(SignalSet));
  return word != 0 && call(SYS_rt_sigprocmask, -1, word, nullptr, sizeof(SignalSet)) == -EINVAL;
}

/// The kernel adds zero to a word there, which makes the page resident.
inline bool is_writable(Address address) {
  const std::uint32_t unawaited = 0;
  return call(SYS_futex, &unawaited, FUTEX_WAKE_OP_PRIVATE, 0, 0, align_down(address, sizeof unawaited),
              FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

}  // namespace bt::os
