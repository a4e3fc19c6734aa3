// The occasions on which a process is checked, and who gets the result.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/stack.hpp"
#include "os/text.hpp"
#include "runtime/reporter.hpp"
#include "scan/thread.hpp"
#include "track/site_table.hpp"

namespace bt::runtime {

struct Ending {
  std::optional<std::uint32_t> exit_code;
  std::optional<std::uint32_t> signal;
  capture::StackId crash = capture::StackId::none;
  std::optional<snapshot::Junk> junk_pointer;
  std::optional<std::uint32_t> fatal_error;  ///< Its serial.
  /// None of the program's code is to run after this. The other threads then stay stopped, since one that woke up
  /// could change how the program ends.
  bool is_final = false;
};

/// Scans a process that is ending, and writes to the journal or has the report printed. Safe in a signal handler, on
/// the smallest of stacks. Returns whether it has printed findings; under `run`, that is left to `run`.
bool check_at_end(const scan::Thread& caller, const Ending& ending);

/// Scans now, in place of the scan at the end. Only the first call counts.
void scan_ahead_of_end(const scan::Thread& caller);

struct Checked {
  std::optional<std::uint64_t> count;  ///< Of leaked blocks and errors. Nothing if the scan failed.
  os::Text report;                     ///< Empty if all is well.
};

/// A verdict for the program itself, on the blocks from `first_site` on, and on the errors from a moment of the log.
Checked check_now(const scan::Thread& caller, track::SiteId first_site,
                  std::optional<std::uint32_t> errors_since = std::nullopt);

/// Without `run`, a malformed baseline or an output that cannot be written would come to light only at the end. This
/// stops the program for one, before it starts.
void have_files_checked();

/// Has the errors so far reported, by a process that is not under `run` and is about to lose them to an exec.
void report_errors_now();

}  // namespace bt::runtime
