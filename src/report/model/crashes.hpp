#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "report/model/report.hpp"
#include "report/model/signals.hpp"

namespace bt::report {

/// Processes that one signal struck at one place.
struct Crash {
  StackId stack{};
  std::optional<std::uint32_t> signal;
  std::optional<snapshot::Junk> junk_pointer;
  std::vector<ProcessIndex> processes;

  /// Otherwise they were interrupted from outside.
  bool is_fault() const { return !signal || report::is_fault(*signal); }
};

/// For each process, whether backtrack aborted it at a bad free or a heap error.
std::vector<bool> stopped_at_error(const Report& report);

/// Without the processes that were stopped at an error, which has that stack already.
std::vector<Crash> crashes_of(const Report& report);

}  // namespace bt::report
