// What must be known of another process's glibc, to have one of its threads call dlopen. Seen on 2.36 to 2.43.
#pragma once

#include <pthread.h>

#include <cstring>
#include <span>
#include <string_view>

namespace bt::os::glibc {

/// Only glibc has the first, and the second came with 2.35, which is the oldest that the runtime can run on.
inline constexpr std::string_view libc_marker = "gnu_get_libc_version";
inline constexpr std::string_view recent_libc_marker = "_dl_find_object";

/// A thread-local pointer to what dlerror is going to say. dlopen would clear it.
inline constexpr std::string_view dlerror_state = "__libc_dlerror_result";

/// The loader's variables, which have its locks among them.
inline constexpr std::string_view loader_state = "_rtld_global";

/// Whether a thread holds one of those. They are recursive mutexes, wherever they lie.
inline bool holds_loader_lock(std::span<const char> state) {
  for (; state.size() >= sizeof(pthread_mutex_t); state = state.subspan(alignof(pthread_mutex_t))) {
    pthread_mutex_t mutex;
    std::memcpy(&mutex, state.data(), sizeof mutex);
    const auto& fields = mutex.__data;
    if (fields.__kind == PTHREAD_MUTEX_RECURSIVE && (fields.__lock == 1 || fields.__lock == 2) && fields.__count != 0 &&
        fields.__owner > 0 && fields.__nusers == 1)
      return true;
  }
  return false;
}

/// The C library's frames under `main`, or under a thread's function.
inline constexpr std::size_t start_up_frame_count = 2;

}  // namespace bt::os::glibc
