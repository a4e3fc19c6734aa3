// A signal that would kill the process gets a handler of ours, which scans and then lets it kill. The program is shown
// the dispositions that it would have had.
#pragma once

namespace bt::preload {

void watch_fatal_signals();
/// Puts the program's own dispositions back, for good.
void stop_watching_fatal_signals();

}  // namespace bt::preload
