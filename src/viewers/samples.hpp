// A report as a flat list of weighted stacks, which is what profile viewers take.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/model/change.hpp"

namespace bt::viewers {

enum class Measure : std::uint8_t { leaked, reachable, growth, allocated, peak };

std::string_view name(Measure measure);

struct Sample {
  Measure measure = Measure::leaked;
  std::optional<report::StackId> stack;  ///< None for blocks of which a snapshot has only the sum.
  report::Difference weight;
  std::string holder;                  ///< In words. Empty for leaked blocks.
  std::vector<report::StackId> chain;  ///< Of the blocks that lead to these, from the root or the leak's leader down.
};

/// Stands in for the stack of a sample that has none.
inline constexpr std::string_view unlisted_name = "(not listed)";

/// The samples of each measure add up to the report's total for it. Growth includes new leaks.
std::vector<Sample> samples_of(const report::Report& report);
/// Of the processes' profiles, which must be whole. For a diff, only what was allocated meanwhile counts.
std::vector<Sample> profile_samples_of(const report::Report& report);

}  // namespace bt::viewers
