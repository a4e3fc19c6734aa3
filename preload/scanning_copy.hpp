// The start and the end of the forked copy that scans for a live snapshot.
#pragma once

#include <cstdint>

namespace bt::preload {

/// Who is to reap the copy: `thread` gets the request signal with `value`, a moment before the copy ends. With no
/// thread, nobody is told.
struct Farewell {
  int process = 0;
  int thread = 0;
  std::uint32_t value = 0;
};

/// Otherwise a copy could become that namespace's first process, and end it.
bool children_share_our_pid_namespace();

/// Returns as fork does, or minus an error number.
long start_scanning_copy(const Farewell& farewell);

[[noreturn]] void end_scanning_copy(const Farewell& farewell, bool succeeded);

}  // namespace bt::preload
