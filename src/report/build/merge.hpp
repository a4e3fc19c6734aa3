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
std::vector<HeapError> merge_heap_errors(std::span<const RawHeapError> found, const StackSymbolizer& symbolizer,
                                         std::span<const Process> processes);

/// Where a write was caught on a site's guarded blocks, damage of that kind to its other blocks counts as that write's.
void attribute_damage(std::span<RawHeapError> found, const StackSymbolizer& symbolizer);

/// Most first.
std::vector<Resource> merge_resources(std::span<const RawResource> found, const StackSymbolizer& symbolizer,
                                      const Stacks& stacks);

enum class ReachablePart : std::uint8_t { blocks, kept, mappings };

/// Largest first.
std::vector<Reachable> merge_reachable(std::span<const RawReachable> found, ReachablePart part,
                                       const StackSymbolizer& symbolizer);

}  // namespace bt::report
