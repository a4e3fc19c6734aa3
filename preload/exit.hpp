#pragma once

namespace bt::preload {

/// Arranges for the scan at exit and at quick_exit. It may allocate.
void watch_exit();

/// The scan for a process that ends without running handlers. Returns the status that it is to end with.
int before_immediate_exit(int status);

}  // namespace bt::preload
