// What `snapshot` and `watch` share.
#pragma once

#include <string>

#include "cli/command_line/command.hpp"
#include "run/live_process.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::cli {

/// The only operand, as a pid. Throws UsageError.
pid_t pid_operand(const Invocation& invocation);

/// Throws, with the reason, if `subject` could not be scanned.
void require_checked(const snapshot::Snapshot& snapshot, const std::string& subject);

/// Throws if the process could not be scanned.
snapshot::Snapshot take_snapshot(const run::LiveProcess& process);

/// The value of a flag, read as the option `like` would be.
std::optional<std::uint64_t> flag_number(const Invocation& invocation, const options::Option& like);

}  // namespace bt::cli
