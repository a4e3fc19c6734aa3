// Printing a trace from a process that cannot be trusted: its heap may be damaged, and any lock may be held.
#pragma once

#include <backtrack/trace.hpp>
#include <string_view>

namespace bt::library {

/// Writes `heading` and the frames to standard error. A copy of the process resolves them; if that crashes or hangs,
/// they are written raw. Safe in a signal handler.
void print_crash(std::string_view heading, backtrack::Frames frames, bool truncated);

/// Aborts without the crash handlers printing a trace, for a caller that has printed its own.
[[noreturn]] void abort_quietly();

/// Whether the calling thread is in `abort_quietly`. It says so only once, in case the program survives.
bool take_quiet_abort();

}  // namespace bt::library
