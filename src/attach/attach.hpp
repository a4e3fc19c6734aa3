// Starting and stopping the runtime in a process that was not started with it.
#pragma once

#include "run/live_process.hpp"

#include <chrono>

namespace bt::attach {

/// How long each looks for a thread to send, and then waits for its answer.
inline constexpr std::chrono::seconds usual_patience{5};

/// Both return when it is done, and do nothing if that was so before. They throw with the cause and the remedy.
void attach(const run::LiveProcess& process, std::chrono::seconds patience = usual_patience);
void detach(const run::LiveProcess& process, std::chrono::seconds patience = usual_patience);

}  // namespace bt::attach
