// A finding's stack, cut down to what another compiler or optimisation level would also show.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "report/baseline/file.hpp"
#include "report/model/report.hpp"

namespace bt::report {

/// How many functions an entry names. A finding that differs only beyond them is the same one.
inline constexpr std::size_t functions_in_entry = 8;

struct Step {
  std::string function;
  std::string place;  ///< Tells calls in one function apart. It holds only within one build.
  const Frame* frame = nullptr;
};

/// The user's own calls on the way to some findings, innermost first and without recursion.
struct CallPath {
  FindingKind kind;
  std::vector<Step> steps;     ///< Never empty.
  bool truncated = false;      ///< The stack was cut before it reached the start of its thread.
  bool only_standard = false;  ///< It has none of the user's calls, so the steps are the standard library's.
  std::vector<Record*> records;
  Amount amount;
  std::uint64_t all_blocks = 0;  ///< With those that they own.
  /// The steps that a build gives whose inlined calls cannot be read. Empty if it has none.
  std::vector<Step> outline;

  std::uint64_t block_size() const { return amount.blocks == 0 ? 0 : amount.bytes / amount.blocks; }
  /// The same for paths whose first `count` steps are the same lines.
  std::string key(std::size_t count) const;
  BaselineEntry entry() const;
  /// Likewise, from its outline.
  std::vector<std::string> outline_functions() const;
  /// Takes over the findings of `other`.
  void absorb(const CallPath& other);
};

/// The paths of the findings that are not suppressed, in the order of the source. They point into the report.
std::vector<CallPath> call_paths_of(Report& report);

/// Merges the paths whose first `length(path)` steps are the same.
std::vector<CallPath> merge_paths(std::vector<CallPath> paths,
                                  const std::function<std::size_t(const CallPath&)>& length);

}  // namespace bt::report
