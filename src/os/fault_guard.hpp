#pragma once

#include "os/cpu.hpp"
#include "os/page_size.hpp"
#include "os/signals.hpp"

namespace bt::os {

/// While it lives, a `cpu::peek` that faults on the calling thread yields zero. One at a time in a process, with all
/// other threads stopped. The thread has every other signal blocked meanwhile.
class FaultGuard {
 public:
  FaultGuard();
  FaultGuard(const FaultGuard&) = delete;
  ~FaultGuard();

  /// False if a sandbox forbade it.
  bool armed() const;
  /// Whether a protection key hid memory that may well have contents.
  bool met_locked_memory() const;

 private:
  SignalAction previous_segv_;
  SignalAction previous_bus_;
  SignalMask mask_;
};

/// Whether the calling thread is under a FaultGuard.
bool is_fault_guarded();
/// Under a FaultGuard.
bool can_peek(Address address);

/// Calls `visit` with each part of `range` that can be read, at the cost of one fault for each page that cannot. Before
/// Linux 6.15, nothing else tells a guard region from a page that was swapped out.
void for_each_readable(Range range, auto&& visit) {
  Address begin = range.begin;
  for (Address page = align_down(range.begin, page_size()); page < range.end; page += page_size()) {
    if (can_peek(page)) continue;
    if (begin < page) visit(Range{begin, page});
    begin = page + page_size();
  }
  if (begin < range.end) visit(Range{begin, range.end});
}

}  // namespace bt::os
