// The preload never reads debug information. When a process needs a report or a verdict for itself, it hands its
// snapshot to `backtrack report`, and waits.
#pragma once

#include <cstdint>
#include <string_view>

#include "os/text.hpp"

namespace bt::preload {

enum class Judgement : std::uint8_t { unavailable, refused, clean, findings, incomplete };
constexpr bool is_verdict(Judgement judgement) { return judgement >= Judgement::clean; }

/// The program hears nothing of the reporter: no SIGCHLD, and no child for wait. The caller has all signals blocked.
/// What the reporter prints on its standard output goes to `answer`.
Judgement ask_reporter(std::string_view snapshot, os::Text* answer = nullptr);

/// Writes to standard error, or to our copy of it if the program has closed it.
void print_report(std::string_view text);
/// A forked child must not keep its parent's pipe open.
void drop_kept_stderr();

}  // namespace bt::preload
