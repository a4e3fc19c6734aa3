#include "os/assert.hpp"

#include <unistd.h>

#include "os/file.hpp"
#include "os/signals.hpp"
#include "os/system_call.hpp"

namespace bt::os {

void fail_assertion(const char* condition, const char* file, unsigned line) {
  const SignalMask blocked(all_signals & ~signal_bit(SIGABRT));
  write_all(STDERR_FILENO, Text{"backtrack: ", file, ":", Digits(line), ": assertion failed: ", condition, "\n"});
  set_signal_action(SIGABRT, {});
  call(SYS_tgkill, process_id(), thread_id(), SIGABRT);
  __builtin_trap();
}

}  // namespace bt::os
