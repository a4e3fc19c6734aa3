// Traces that are logged now and resolved elsewhere. None of this reads a debug file. Safe across threads.
#pragma once

#include <backtrack/export.hpp>
#include <backtrack/trace.hpp>
#include <string>
#include <string_view>

namespace backtrack {

/// A line for each frame, after `padding`: `#3 (/path/to/module+0x11a8) (BuildId: 3f2a…)`. The offset lies inside the
/// call, so `backtrack symbolize` and any addr2line take it as it is.
[[nodiscard]] BACKTRACK_API std::string to_raw_string(Frames frames, std::string_view padding = "");

/// Writes that text to a file descriptor, and returns whether all of it went. It does not call malloc, takes no lock
/// and is safe in a signal handler, but no other thread may unload the frames' modules meanwhile.
BACKTRACK_API bool write_raw(int descriptor, Frames frames, std::string_view padding = "") noexcept;

/// A Sentry event in JSON, for Sentry to symbolicate: one exception with this type, message and stack.
[[nodiscard]] BACKTRACK_API std::string to_sentry_event(Frames frames, std::string_view type, std::string_view message);

}  // namespace backtrack
