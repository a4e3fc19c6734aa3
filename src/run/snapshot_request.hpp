// The asker's side of snapshot/request.hpp.
#pragma once

#include "run/live_process.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::run {

/// Asks the process for a snapshot, and waits for it. Throws ProcessEnded, or another exception that names the cause.
snapshot::Snapshot request_snapshot(const LiveProcess& process);

}  // namespace bt::run
