// Tells the findings that a baseline knows from those that are new.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "report/baseline/file.hpp"
#include "report/model/report.hpp"

namespace bt::report {

/// An entry for each finding that is not suppressed.
/// With `counted`, a leak's has its number of blocks, though never more than `old` allows it.
std::vector<BaselineEntry> baseline_entries(Report& report, bool counted, const std::optional<Baseline>& old);

/// Marks the known findings as suppressed, and fills `report.baseline`. An entry excuses one line of source, so a
/// second leak with the same function names is new. So is a leak whose blocks have grown by over `max_growth` percent.
void apply_baseline(const Baseline& baseline, std::optional<std::uint64_t> max_growth, Report& report);

}  // namespace bt::report
