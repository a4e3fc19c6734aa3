// Whether a trail could be a baseline entry's finding, as another build shows it.
#pragma once

#include <cstddef>
#include <optional>

#include "report/baseline/call_path.hpp"
#include "report/model/source_lines.hpp"

namespace bt::report {

struct Likeness {
  std::size_t differences = 0;  ///< Functions that only one of them has.
  std::size_t covered = 0;      ///< How many of the trail's steps the entry speaks of.
};

/// One of the two may lack functions that the other has, since a tail call leaves no frame. If each has one that the
/// other lacks, they are different findings. `sources` settles doubts, where the source files are at hand.
std::optional<Likeness> likeness(const Trail& trail, const BaselineEntry& entry, SourceLines& sources);

}  // namespace bt::report
