// A signal that would kill the process gets a handler of ours, which scans and then lets it kill. The program is shown
// the dispositions that it would have had. With guard pages, ours also stands in front of any handler for SIGSEGV.
#pragma once

#include <csignal>

namespace bt::runtime {

void watch_fatal_signals();
/// Puts the program's own dispositions back, for good. Guard pages keep their handler.
void stop_watching_fatal_signals();

/// To be called when the program has changed a signal's disposition.
void review_change(int number);
/// If `action`, which the kernel has just told, is a handler of ours, puts the program's own in its place.
void hide_our_handler(int number, struct sigaction& action);

}  // namespace bt::runtime
