// How a running process is asked for a snapshot.
//
// The asker listens on an abstract Unix socket, and queues a signal with a token from which the socket's name follows.
// The kernel lets only the same user or root send that signal, and the process answers only a socket of theirs. It
// writes one snapshot, and closes. A process that is busy drops the request, so the asker repeats it until somebody
// connects; a token is answered once.
#pragma once

#include <cstdint>
#include <string_view>

namespace bt::snapshot {

/// glibc keeps this signal for itself, so no program uses or blocks it.
inline constexpr int request_signal = 33;

/// The signal kills a process that does not catch it, and gVisor does not say which do. So a process that does gives
/// one page of the preload these permissions, as /proc's maps has them. One that was detached from takes them back.
inline constexpr std::string_view listening_permissions = " -w-p ";

/// Set in every token, which goes in `sival_int`.
inline constexpr std::uint32_t request_token_bit = 1U << 31;

/// The socket's name is a NUL, this, and the token in lower-case hex.
inline constexpr std::string_view request_socket_prefix = "backtrack-snapshot-";

}  // namespace bt::snapshot
