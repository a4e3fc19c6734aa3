// glibc's own frames on a stack. If one of these no longer holds, a search fails, and its caller says what follows.
#pragma once

#include <cstddef>
#include <optional>

#include "os/range.hpp"

namespace bt::os::glibc {

/// At most so many frames lie between `exit` and its handlers (2.36 to 2.43). A handler from on_exit that is registered
/// before `main` runs after every library's destructors, where one from atexit would not.
inline constexpr int frames_below_exit = 8;

/// And so many between `abort` and the signal that it raises (2.36 to 2.43).
inline constexpr int frames_below_abort = 5;

/// A thread's outermost frame ends within so many bytes of the top of its frames (2.36 to 2.43).
inline constexpr std::size_t start_up_frames_size = 256;

/// Whether `pc` is the made-up return address at the bottom of a stack from makecontext (2.36 to 2.43).
bool is_context_bottom(Address pc);

/// Since 2.41, cancellable system calls share a stub of at most so many frames, which takes the call's number as its
/// seventh argument (2.41, 2.43).
inline constexpr int frames_of_cancellable_call = 3;

/// The number, if the frame that goes on at `pc` and `sp` is the one that passed it to that stub.
std::optional<long> cancellable_call_number(Address pc, Address sp);

}  // namespace bt::os::glibc
