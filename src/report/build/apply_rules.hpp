// Decides which rules hold in which process, and marks what they hide.
#pragma once

#include <span>

#include "report/build/raw_findings.hpp"

namespace bt::report {

/// Lists the rules of `settings` and those that each process brought in `report.rules`, and counts their uses there. A
/// hidden block becomes a leak of its own, with all that it owns; its owner stays as it was. `processes` are in the
/// report's order.
void apply_rules(const Settings& settings, std::span<const snapshot::Process* const> processes,
                 const StackSymbolizer& symbolizer, RawFindings& found, Report& report);

}  // namespace bt::report
