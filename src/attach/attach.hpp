// Starting and stopping the runtime in a process that was not started with it.
#pragma once

#include "run/live_process.hpp"

namespace bt::attach {

/// Both return when it is done, and do nothing if that was so before. They throw with the cause and the remedy.
void attach(const run::LiveProcess& process);
void detach(const run::LiveProcess& process);

}  // namespace bt::attach
