// glibc's second names for its malloc family. A program may free through one name what it allocated through the other.
// But a malloc that stands behind ours, or in front, may be built on them, and must then get glibc's own.
#include <malloc.h>

#include "preload/interpose.hpp"
#include "runtime/next_allocator.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BT_SECOND_NAME(name)                                                                           \
  extern "C" [[gnu::used]] auto* bt_before_libc_##name() {                                             \
    static constinit Next<void()> next("__libc_" #name);                                               \
    return is_tracking() && next_allocator.is_glibc ? reinterpret_cast<void (*)()>(name) : next.get(); \
  }                                                                                                    \
  BT_INTERPOSE_WITHOUT_FRAME(__libc_##name, bt_before_libc_##name)
// NOLINTEND(bugprone-macro-parentheses)

namespace bt::preload {

BT_SECOND_NAME(malloc);
BT_SECOND_NAME(free);
BT_SECOND_NAME(calloc);
BT_SECOND_NAME(realloc);
BT_SECOND_NAME(memalign);
BT_SECOND_NAME(valloc);
BT_SECOND_NAME(pvalloc);

}  // namespace bt::preload
