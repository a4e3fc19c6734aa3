#pragma once

#include <vector>

#include "report/build.hpp"
#include "report/build/superseded.hpp"

namespace bt::report {

/// The runtime's notes, each once, and then what else a reader should know of these snapshots.
std::vector<Note> notes_on(const SnapshotRefs& snapshots, const Settings& settings);

Note note_on_superseded(std::size_t count);

}  // namespace bt::report
