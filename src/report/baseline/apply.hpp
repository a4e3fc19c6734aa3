// Tells the findings that a baseline knows from those that are new.
#pragma once

#include <vector>

#include "report/baseline/file.hpp"
#include "report/model/report.hpp"

namespace bt::report {

/// An entry for each finding that is not suppressed.
std::vector<BaselineEntry> baseline_entries(Report& report);

/// Marks the known findings as suppressed, and fills `report.baseline`. An entry excuses one line of source, so a
/// second leak with the same function names is new.
void apply_baseline(const Baseline& baseline, Report& report);

}  // namespace bt::report
