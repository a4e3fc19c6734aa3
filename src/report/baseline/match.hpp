// Whether a call path matches a baseline entry, allowing for what another build does to stacks.
#pragma once

#include <cstddef>
#include <optional>

#include "report/baseline/call_path.hpp"
#include "report/model/source_lines.hpp"

namespace bt::report {

struct Match {
  std::size_t differences = 0;  ///< Functions that only one of them has.
  std::size_t covered = 0;      ///< How many of the path's steps the entry covers.
};

/// One of the two may lack functions that the other has, since a tail call leaves no frame. If each has one that the
/// other lacks, they are different findings. `sources` decides unclear cases, where the source files can be read.
std::optional<Match> match(const CallPath& path, const BaselineEntry& entry, SourceLines& sources);

}  // namespace bt::report
