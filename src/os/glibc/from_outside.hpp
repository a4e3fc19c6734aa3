// What must be known of another process's glibc, to have one of its threads call dlopen. Seen on 2.36 to 2.43.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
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

/// They are three recursive mutexes in a row. The first is held by dlopen and dlclose, from start to end, and is the
/// one that a fork opens for its child. The second is held by dl_iterate_phdr.
using LoaderLocks = std::array<pthread_mutex_t, 3>;

/// Their offset among those variables.
inline std::optional<std::size_t> find_loader_locks(std::span<const char> state) {
  for (std::size_t offset = 0; offset + sizeof(LoaderLocks) <= state.size(); offset += alignof(LoaderLocks)) {
    LoaderLocks locks;
    std::memcpy(&locks, &state[offset], sizeof locks);
    // The word of a lock that is held looks like its kind, but then that stands where the list should be empty.
    const auto is_recursive = [](const pthread_mutex_t& lock) {
      const auto& fields = lock.__data;
      return fields.__kind == PTHREAD_MUTEX_RECURSIVE && fields.__list.__prev == nullptr &&
             fields.__list.__next == nullptr;
    };
    if (std::ranges::all_of(locks, is_recursive)) return offset;
  }
  return std::nullopt;
}

inline bool is_any_held(const LoaderLocks& locks) {
  return std::ranges::any_of(locks, [](const pthread_mutex_t& lock) { return lock.__data.__lock != 0; });
}

/// The C library's frames under `main`, or under a thread's function.
inline constexpr std::size_t start_up_frame_count = 2;

}  // namespace bt::os::glibc
