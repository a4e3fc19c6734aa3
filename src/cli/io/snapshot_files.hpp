#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command_line/settings.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::cli {

/// The snapshots in these files, and in the .snapshot files anywhere under these directories, oldest first. `-` is
/// standard input, and a file that is named twice is read once.
std::vector<snapshot::Snapshot> read_snapshots(const std::vector<std::string>& paths);

/// The directory of --snapshot-dir, if there is one. The constructor makes it, and checks that it is writable.
class SnapshotKeeper {
 public:
  explicit SnapshotKeeper(const Settings& settings);

  /// Puts them in one new file, whose name sorts by time.
  void keep(std::span<const snapshot::Snapshot> snapshots) const;

 private:
  std::optional<std::string> pattern_;
};

}  // namespace bt::cli
