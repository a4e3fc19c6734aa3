#pragma once

#include <optional>
#include <span>

#include "scan/census.hpp"
#include "scan/resident_memory.hpp"
#include "scan/roots.hpp"

namespace bt::scan {

struct Scan {
  /// If it is set, the census means nothing.
  std::optional<snapshot::Unchecked> failure;
  Census census;
  std::optional<ResidentMemory> memory;
  bool skipped_shared_files = false;
  AddressSpace space;  ///< The holders' names point into this, and into the threads.
};

/// Scans the calling process, or the copy of it that a fork has made. `threads` are standing still, and the caller has
/// all signals blocked. If `resident` is given, it is accounted for.
Scan scan_process(std::span<const Thread> threads, track::Tracker& tracker, const KnownMemory& known_memory,
                  const ScanOptions& options, const os::ResidentSizes& resident = {});

}  // namespace bt::scan
