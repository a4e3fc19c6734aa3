// A stored baseline has the names and frames that could be read when it was written. Better ones must not make its
// findings new.
#pragma once

#include <vector>

#include "report/baseline/call_path.hpp"

namespace bt::report {

/// `entries`, with today's name for each function of `paths` that they hold mangled, or with its constraints.
std::vector<BaselineEntry> with_current_names(std::vector<BaselineEntry> entries, const std::vector<CallPath>& paths);

/// Where an entry is the outline of a path, and no path has its very functions, it was written without inlined calls.
/// Such paths are cut down to their outlines, which may make several of them one again.
void fall_back_to_outlines(const std::vector<BaselineEntry>& entries, std::vector<CallPath>& paths);

}  // namespace bt::report
