// The preload never reads debug information. When a process needs a report or a verdict for itself, it hands its
// snapshot to `backtrack report`, and waits.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "os/text.hpp"

namespace bt::runtime {

/// The reporter's exit status: the report's verdict, or that it refused the options or their files.
enum class ReporterStatus : std::uint8_t { clean = 0, refused = 2, findings = 23, incomplete = 24 };

/// The program hears nothing of the reporter: no SIGCHLD, and no child for wait. The caller has all signals blocked.
/// What the reporter prints on its standard output goes to `answer`. Nothing if it could not be run.
std::optional<ReporterStatus> ask_reporter(std::string_view snapshot, os::Text* answer = nullptr);

/// Writes to standard error, or to our copy of it if the program has closed it.
void print_report(std::string_view text);
/// To be called before the program closes its standard error.
void keep_stderr();

/// A forked child must not keep its parent's pipe open.
void drop_kept_stderr();

}  // namespace bt::runtime
