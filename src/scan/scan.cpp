#include "scan/scan.hpp"

#include <sys/mman.h>

#include "os/fault_guard.hpp"
#include "os/glibc/assumptions.hpp"
#include "os/system_call.hpp"
#include "os/touched_pages.hpp"
#include "scan/older_blocks.hpp"

namespace bt::scan {
namespace {

using snapshot::Unchecked;

/// While it lives, memory that the program wrote and then protected can be read.
class Unprotected {
 public:
  explicit Unprotected(const AddressSpace& space) {
    for (const os::Mapping& mapping : space.mappings.all()) {
      if ((mapping.protection & PROT_READ) != 0 || !space.touched.meets(mapping.range)) continue;
      if (!exposed_.push_back(&mapping) || !protect(mapping, PROT_READ)) complete_ = false;
    }
  }
  Unprotected(const Unprotected&) = delete;
  ~Unprotected() {
    for (const os::Mapping* mapping : exposed_) protect(*mapping, 0);
  }

  bool complete() const { return complete_; }

 private:
  static bool protect(const os::Mapping& mapping, int added) {
    return os::call(SYS_mprotect, mapping.range.begin, mapping.range.size(), mapping.protection | added) == 0;
  }

  os::Vector<const os::Mapping*> exposed_;
  bool complete_ = true;
};

/// Pointers are seldom kept in files, and reading those can take long. So this is for a census that has found leaks.
bool add_shared_files(Scan& scan, os::Vector<Root>& roots) {
  std::size_t allowance = std::size_t{1} << 30;
  const std::size_t count_before = roots.size();
  for (const os::Mapping& mapping : scan.space.mappings.all()) {
    const os::RangeSet contents = os::contents_of_shared_file(mapping);
    for (const os::Range range : contents.all()) {
      scan.space.touched.for_each_outside(range, [&](os::Range part) {
        scan.skipped_shared_files |= part.size() > allowance;
        if (part.size() > allowance) return;
        allowance -= part.size();
        roots.push_back({part, snapshot::RootKind::mapping, mapping.name});
      });
    }
  }
  return roots.size() != count_before;
}

Census count_from(os::Vector<Root> roots, Scan& scan, track::Tracker& tracker, const BlockFinder& finder,
                  const ScanOptions& options) {
  const os::RangeSet& touched = scan.space.touched;
  // A small heap is scanned sooner than the kernel can say what was written.
  if (options.is_forked && !options.list_reachable && options.mappings == nullptr && !tracker.heap().is_small()) {
    std::optional<Census> quick =
        take_quick_census(tracker, finder, touched, os::unshared_pages(touched), roots, options);
    if (quick) return std::move(*quick);
  }
  Census census = take_census(tracker, finder, touched, roots, options);
  if (census.has_leaks && add_shared_files(scan, roots)) return take_census(tracker, finder, touched, roots, options);
  return census;
}

std::optional<Unchecked> count_blocks(Scan& scan, std::span<const Thread> threads, track::Tracker& tracker,
                                      const KnownMemory& known_memory, const ScanOptions& options,
                                      const os::ResidentSizes& resident) {
  if (scan.space.mappings.all().empty()) return Unchecked::hidden_roots;
  const Unprotected unprotected(scan.space);
  const os::FaultGuard guard;
  if (!unprotected.complete() || !guard.armed()) return Unchecked::hidden_roots;

  if (options.older_site != track::SiteId::none)
    reconcile_with_allocator(tracker.heap(), options.older_site, scan.space, known_memory);
  if (resident.now != 0) scan.memory = account_for(resident, scan.space, known_memory, tracker.heap());
  const BlockFinder finder(tracker.heap());
  scan.census = count_from(find_roots(threads, scan.space, known_memory, tracker.heap(), finder, options.first_roots),
                           scan, tracker, finder, options);
  if (options.is_attached) return std::nullopt;
  os::glibc::verify(os::glibc::Assumption::unloading, tracker.recorder().modules().is_up_to_date());

  const auto hides_leaks = [](const os::glibc::AssumptionInfo& info) {
    return info.can_hide_leaks && os::glibc::has_failed(info.assumption);
  };
  if (!scan.census.has_leaks && std::ranges::any_of(os::glibc::assumptions, hides_leaks))
    return Unchecked::unknown_glibc;
  // Roots that went unseen could only have made fewer leaks.
  return guard.met_locked_memory() && scan.census.has_leaks ? std::optional(Unchecked::hidden_roots) : std::nullopt;
}

}  // namespace

Scan scan_process(std::span<const Thread> threads, track::Tracker& tracker, const KnownMemory& known_memory,
                  const ScanOptions& options, const os::ResidentSizes& resident) {
  if (tracker.heap().untracked_blocks() != 0) return {.failure = Unchecked::out_of_room};
  const std::size_t refusals_before = os::refusals();
  Scan scan{.space = AddressSpace::read()};
  scan.failure = count_blocks(scan, threads, tracker, known_memory, options, resident);
  if (os::refusals() != refusals_before) scan.failure = Unchecked::out_of_room;
  return scan;
}

}  // namespace bt::scan
