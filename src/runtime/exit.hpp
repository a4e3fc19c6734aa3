// The scan of a process that ends in an orderly way.
#pragma once

namespace bt::runtime {

/// Arranges for the scan at exit and at quick_exit. It is called before any other handler is registered, so that ours
/// run last.
void watch_exit();
/// The handlers of quick_exit are not told its status.
void note_quick_exit(int status);

/// The scan for a process that ends without running handlers. Returns the status that it is to end with.
int before_immediate_exit(int status);
/// The parent leaves from inside the C library, where we cannot see it.
void before_daemon();

}  // namespace bt::runtime
