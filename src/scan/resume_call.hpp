#pragma once

#include <ucontext.h>

#include <optional>

#include "os/sighting.hpp"

namespace bt::scan {

/// The last act of a handler for a signal that the program must not notice. SA_RESTART does not cover sleep, poll,
/// epoll_wait and their kin, so if the signal cut one of those short, this has it go on. It may not return.
///
/// `before` is what the thread was doing just before the signal was sent, if the sender looked.
void resume_interrupted_call(ucontext_t& context, const std::optional<os::Sighting>& before);

/// Whether the signal woke the thread from a sleep, or from a wait for a lock.
bool was_waiting(ucontext_t& context);

/// Whether a signal is pending that the program handles and `mask` lets through. A handler that has any of the flags
/// of `unless` does not count, but for that of pthread_cancel.
bool program_has_signal_coming(os::SignalSet mask, unsigned long unless = 0);

/// Whether `resume_interrupted_call` is going to leave a call failed with EINTR, since it cannot tell which it was.
bool cuts_unknown_call(ucontext_t& context, const std::optional<os::Sighting>& before);

}  // namespace bt::scan
