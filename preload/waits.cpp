// Built only for a processor on which a system call's result takes the place of its first argument. These keep that
// argument, so that a call which our signal has cut short can be made again.
#include "preload/waits.hpp"

#include "preload/interpose.hpp"

namespace bt::preload {

// None takes more than six arguments, all integers or pointers, so one signature serves for all.
using Wait = long(os::Address, os::Address, os::Address, os::Address, os::Address, os::Address);

#define BT_WAIT(name)                                                                                          \
  namespace {                                                                                                  \
  constinit Next<Wait> next_wait_##name(#name);                                                                \
  }                                                                                                            \
  BT_EXPORT Wait wait_##name asm(#name);                                                                       \
  long wait_##name(os::Address a, os::Address b, os::Address c, os::Address d, os::Address e, os::Address f) { \
    return os::cpu::call_keeping(a, next_wait_##name.get(), a, b, c, d, e, f);                                 \
  }

BT_FOR_EACH_WAIT(BT_WAIT)  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace bt::preload
