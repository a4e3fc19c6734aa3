// Finds out of every live block whether it is reachable, and what holds or owns it.
#pragma once

#include <span>
#include <string_view>

#include "heap/block_finder.hpp"
#include "os/range_set.hpp"
#include "scan/forest.hpp"
#include "scan/program_mappings.hpp"
#include "track/snapshot_builder.hpp"
#include "track/tracker.hpp"

namespace bt::scan {

using heap::BlockFinder;

struct Root {
  os::Range range;
  snapshot::RootKind kind = snapshot::RootKind::global;
  std::string_view name;
  bool of_caller = false;  ///< In the stack or registers of the thread that asked for the scan.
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
  /// What only its stack holds is then summed up apart.
  bool caller_is_exiting = false;
  /// Then `first_site` is no earlier than the fork.
  bool is_forked = false;
  /// Not every block is known, so none is leaked, and only a sure way from a root names a holder.
  bool is_attached = false;
  /// If it is set, the blocks that the allocator has and we lack get entries with this site first.
  track::SiteId older_site = track::SiteId::none;
  /// Leaders get a group for each power of two, since a sample says little about blocks of another size.
  bool parts_leaks_by_size = false;
  /// If given, it also finds out what holds these.
  const ProgramMappings* mappings = nullptr;
  /// Roots in here are read before the others, so that they get what both hold.
  os::Range first_roots;
};

struct Census {
  snapshot::Amount reachable;
  snapshot::Amount held_by_exit;
  bool has_leaks = false;
  Forest forest;
  os::Vector<ProgramMappings::Piece> lost_mappings;

  void write_to(track::SnapshotBuilder& builder, bool reachable_listed) const;
};

/// The heap and the memory stand still meanwhile. Where a block is held from several roots, the earliest is named.
Census take_census(track::Tracker& tracker, const BlockFinder& finder, const os::RangeSet& touched,
                   std::span<const Root> roots, const ScanOptions& options);

/// The same for a forked child, from only the pages that it has `written`, so that the cost does not grow with the heap
/// that it inherited. That set need not be whole, so this gives nothing unless it finds every block reachable.
std::optional<Census> take_quick_census(track::Tracker& tracker, const BlockFinder& finder, const os::RangeSet& touched,
                                        const os::RangeSet& written, std::span<const Root> roots,
                                        const ScanOptions& options);

}  // namespace bt::scan
