#pragma once

#include <cstdint>
#include <filesystem>

#include "snapshot/snapshot.hpp"

namespace bt::cli {

/// The folder in which `watch` keeps its snapshots, as watch-TIME-PID.snapshot. The bound is on all files of that form,
/// so it holds across restarts. Other files are left alone.
class SnapshotArchive {
 public:
  enum class Occasion : std::uint8_t { round, over_limit };

  /// Makes the folder. Throws if it cannot be written.
  SnapshotArchive(std::filesystem::path folder, std::size_t most);

  void add(const snapshot::Snapshot& snapshot, pid_t pid, Occasion occasion) const;

 private:
  void prune() const;

  std::filesystem::path folder_;
  std::size_t most_;
};

}  // namespace bt::cli
