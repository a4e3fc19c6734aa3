// The start and the end of the forked copy that scans for a live snapshot.
#pragma once

#include <cstdint>

namespace bt::runtime {

/// Who is to reap the copy: `thread` gets the request signal with `value`, a moment before the copy ends. With no
/// thread, nobody is told.
struct Reaper {
  int process = 0;
  int thread = 0;
  std::uint32_t value = 0;
};

/// Otherwise a copy could become that namespace's first process, and end it.
bool children_share_our_pid_namespace();

/// Returns as fork does, or minus an error number.
long start_scanning_copy(const Reaper& reaper);

[[noreturn]] void end_scanning_copy(const Reaper& reaper, bool succeeded);

}  // namespace bt::runtime
