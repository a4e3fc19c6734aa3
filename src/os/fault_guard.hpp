#pragma once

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

}  // namespace bt::os
