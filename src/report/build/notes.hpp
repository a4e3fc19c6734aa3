#pragma once

#include <span>
#include <vector>

#include "report/build.hpp"

namespace bt::report {

/// The runtime's notes, each once, and then what else a reader should know of these snapshots.
std::vector<Note> notes_on(std::span<const snapshot::Snapshot> snapshots, const Settings& settings);

}  // namespace bt::report
