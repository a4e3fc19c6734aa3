#pragma once

#include <functional>
#include <map>
#include <span>
#include <tuple>

#include "snapshot/snapshot.hpp"

namespace bt::report {

using SnapshotRefs = std::vector<std::reference_wrapper<const snapshot::Snapshot>>;

/// Equal for the snapshots of one image of one process.
inline auto process_key(const snapshot::Snapshot& snapshot) {
  const snapshot::Process& process = snapshot.process;
  return std::tuple(process.pid_namespace, process.pid, std::string_view(process.executable));
}

/// All but the live snapshots whose process has a later one.
inline SnapshotRefs without_superseded(std::span<const snapshot::Snapshot> snapshots) {
  std::map<decltype(process_key(snapshots[0])), const snapshot::Snapshot*> latest;
  for (const snapshot::Snapshot& one : snapshots) {
    const snapshot::Snapshot*& known = latest[process_key(one)];
    if (known == nullptr || known->process.time <= one.process.time) known = &one;
  }
  SnapshotRefs kept;
  for (const snapshot::Snapshot& one : snapshots) {
    if (one.process.event != snapshot::Event::live || latest[process_key(one)] == &one) kept.emplace_back(one);
  }
  return kept;
}

}  // namespace bt::report
