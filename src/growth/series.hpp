// Reports of several snapshots of one process.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "report/build.hpp"
#include "report/model/change.hpp"

namespace bt::growth {

/// Why the two cannot be of one program, if that is so.
std::optional<std::string> difference_of_programs(const snapshot::Snapshot& first, const snapshot::Snapshot& second);

/// Whether they are of one image of one process.
bool of_same_process(const snapshot::Snapshot& first, const snapshot::Snapshot& second);

/// The report of the last snapshot, with the change since the first. Each must list its reachable blocks.
report::Report build_diff(std::span<const snapshot::Snapshot> series, symbols::Resolver& resolver,
                          const report::Settings& settings);

/// Whether these are several moments of one process, each with its reachable blocks.
bool is_timeline(std::span<const snapshot::Snapshot> snapshots);

/// What `report::build` gives for a timeline, with the change over it for the viewers to draw.
report::Report build_timeline(std::span<const snapshot::Snapshot> snapshots, symbols::Resolver& resolver,
                              const report::Settings& settings);

}  // namespace bt::growth
