// Merges raw findings that have the same stacks into one record, in linear time.
#pragma once

#include <span>
#include <vector>

#include "report/build/raw_findings.hpp"

namespace bt::report {

/// Largest first.
std::vector<Leak> merge_leaks(std::span<const RawLeak> found, const StackSymbolizer& symbolizer);

/// In the order in which they first occur.
std::vector<BadFree> merge_bad_frees(std::span<const RawBadFree> found, const StackSymbolizer& symbolizer,
                                     std::span<const Process> processes);

/// Largest first.
std::vector<Reachable> merge_reachable(std::span<const RawReachable> found, const StackSymbolizer& symbolizer);

}  // namespace bt::report
