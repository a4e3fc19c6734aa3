#pragma once

#include <ucontext.h>

#include <optional>

#include "os/proc.hpp"

namespace bt::os {

/// The last act of a handler for a signal that the program must not notice. SA_RESTART does not cover sleep, poll,
/// epoll_wait and their kin, so if the signal cut one of those short, this has it go on. It may not return.
///
/// `before` is what the thread was doing just before the signal was sent, if the sender looked.
void resume_interrupted_call(ucontext_t& context, const std::optional<SleepingCall>& before);

}  // namespace bt::os
