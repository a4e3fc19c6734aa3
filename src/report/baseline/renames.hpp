#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "report/baseline/call_path.hpp"

namespace bt::report {

/// Guesses which entry a new finding had before some of its functions were renamed.
class RenameFinder {
 public:
  /// `entries` are all of the baseline's, `stale` those that nothing matched, and `paths` all of the run's.
  RenameFinder(std::span<const BaselineEntry> entries, std::vector<BaselineEntry> stale,
               std::span<const CallPath> paths);

  struct Rename {
    std::vector<std::string> old_names;
    std::uint32_t line = 0;  ///< Of the entry.
  };

  /// An entry is given to one path only.
  std::optional<Rename> find(const CallPath& path);

 private:
  std::optional<Rename> compare(const BaselineEntry& now, const BaselineEntry& before) const;

  std::vector<BaselineEntry> stale_;
  std::set<std::string> known_names_;
  std::set<std::string> current_names_;
};

}  // namespace bt::report
