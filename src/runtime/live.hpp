// Snapshots of a process that goes on. Its threads stand still only while it forks; the copy does the scanning.
#pragma once

#include <sys/single_threaded.h>

#include "scan/thread.hpp"

namespace bt::runtime {

/// Makes sure that the requests of `backtrack snapshot` reach us.
void listen_for_requests();
/// For detaching, under the ScanLock. The handler stays, since a request that is on its way would kill without it.
void turn_askers_away();
/// Has the kernel drop them, where our handler could not return from one.
void ignore_requests();
/// A request that was on its way would find no handler in the new image, and kill it. `listen_for_requests` ends this.
void hold_requests_through_exec();

[[gnu::visibility("hidden")]] extern constinit bool threads_noticed;

/// glibc takes the requests' signal when it starts its first thread, which may be one of its own that we never hear
/// of, as for timer_create. Its next step is a calloc, so that is where we take the signal back.
inline void notice_first_thread() {
  if (threads_noticed || __libc_single_threaded != 0) return;
  threads_noticed = true;
  listen_for_requests();
}

/// For madvise. A copy cannot see memory that is kept from forks, so a process that has any is scanned in place.
void note_advice(int advice);

/// Writes a snapshot to `path`, whole or not at all.
bool write_live_snapshot(const scan::Thread& caller, const char* path);

/// Ends a copy that is still at work and starts no other, so that none outlives the process. The caller has the
/// ScanLock.
void end_live_snapshots();

}  // namespace bt::runtime
