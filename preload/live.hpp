// Snapshots of a process that goes on. Its threads stand still only while it forks; the copy does the scanning.
#pragma once

#include "scan/thread.hpp"

namespace bt::preload {

/// Makes sure that the requests of `backtrack snapshot` reach us. glibc takes their signal when it starts its first
/// thread.
void listen_for_requests();
/// Has the kernel drop them, where our handler could not return from one or is about to be lost.
void ignore_requests();

/// Writes a snapshot to `path`, whole or not at all.
bool write_live_snapshot(const scan::Thread& caller, const char* path);

/// Ends a copy that is still at work, so that it does not outlive the process. The caller has the Turn.
void end_live_snapshot();

}  // namespace bt::preload
