// Finds out of every live block whether it is reachable, and what holds or owns it.
#pragma once

#include <span>
#include <string_view>

#include "heap/block_finder.hpp"
#include "os/range_set.hpp"
#include "scan/forest.hpp"
#include "track/snapshot_builder.hpp"
#include "track/tracker.hpp"

namespace bt::scan {

using heap::BlockFinder;

struct Root {
  os::Range range;
  snapshot::RootKind kind = snapshot::RootKind::global;
  std::string_view name;
};

struct ScanOptions {
  /// Blocks from earlier sites are none of this scan's business. They count as roots.
  track::SiteId first_site = track::SiteId::none;
  /// Whether to group the reachable blocks, or only sum them up.
  bool list_reachable = false;
  /// Blocks allocated from here count as roots. The loader keeps pointers to them in forms that a scan cannot follow.
  os::Range loader_code;
  /// So do blocks allocated on behalf of this, an allocator whose own data is not scanned.
  os::Range allocator_code;
};

struct Census {
  snapshot::Amount reachable;
  bool has_leaks = false;
  Forest forest;

  void write_to(track::SnapshotBuilder& builder, bool reachable_listed) const;
};

/// The heap and the memory stand still meanwhile. Where a block is held from several roots, the earliest is named.
Census take_census(track::Tracker& tracker, const BlockFinder& finder, const os::RangeSet& touched,
                   std::span<const Root> roots, const ScanOptions& options);

}  // namespace bt::scan
