#pragma once

namespace bt::cli {

/// `backtrack report --for-process`, which the preload starts when there is no `run` to report to, and when a program
/// asks for a leak check. The snapshot is on standard input, and the options are in BACKTRACK_OPTIONS.
///
/// For a `check` it writes no file, and standard output gets a line with the number of leaked blocks that count and
/// then the text. Returns 0, 23 or 24 by the verdict, whatever --exit-code says and even if an output failed.
int report_for_process();

}  // namespace bt::cli
