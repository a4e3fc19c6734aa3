#pragma once

#include <span>
#include <string>
#include <vector>

#include "run/run_directory.hpp"
#include "run/supervisor.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::run {

/// The globs of --only and --skip.
struct Selection {
  std::vector<std::string> only;
  std::vector<std::string> skip;
};

/// A record for the command, used until it writes one itself. Make it before the command can move any file.
snapshot::Process announce(std::span<const std::string> command);

/// One snapshot for each process of a run whose command has ended, the command's first. Each that was not scanned says
/// why. Descendants that are still alive get a moment to end: a second at most, and far less if they are asleep.
std::vector<snapshot::Snapshot> collect(const RunDirectory& directory, snapshot::Process command, const Ending& ending,
                                        const Selection& selection);

}  // namespace bt::run
