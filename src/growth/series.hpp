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

/// Like `report::build`, but a live snapshot does not count beside a later one of its process. If all are of one
/// process, the report gets their change. With `for_viewers`, reachable blocks are named even if they are not listed.
report::Report build_latest(std::span<const snapshot::Snapshot> snapshots, symbols::Resolver& resolver,
                            const report::Settings& settings, bool for_viewers);

}  // namespace bt::growth
