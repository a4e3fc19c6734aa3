// The runtime's one way into the kernel. Unlike glibc's wrappers it never touches errno, is never a cancellation point,
// cannot be interposed, and does not make a call that the program's seccomp filter would punish.
#pragma once

#include <sys/syscall.h>

#include <cerrno>
#include <cstdint>
#include <ctime>
#include <type_traits>

#include "os/cpu.hpp"
#include "os/sandbox.hpp"

namespace bt::os {

template <class T>
Address as_argument(T value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return reinterpret_cast<Address>(value);
  } else {
    return static_cast<Address>(value);
  }
}

/// Returns the result, or minus the error number.
template <class... Arguments>
long call(long number, Arguments... arguments) {
  const cpu::SystemCallArguments packed{as_argument(arguments)...};
  return sandbox_allows(number, packed) ? cpu::system_call(number, packed) : -EPERM;
}

inline int process_id() { return static_cast<int>(call(SYS_getpid)); }
inline int thread_id() { return static_cast<int>(call(SYS_gettid)); }

using Nanoseconds = std::uint64_t;
inline constexpr Nanoseconds millisecond = 1'000'000;
inline constexpr Nanoseconds second = 1000 * millisecond;

inline Nanoseconds now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  call(SYS_clock_gettime, clock, &time);
  return static_cast<Nanoseconds>(time.tv_sec) * second + static_cast<Nanoseconds>(time.tv_nsec);
}

}  // namespace bt::os
