#pragma once

#include "os/mutex.hpp"
#include "os/range_set.hpp"

namespace bt::scan {

/// A set of addresses that any thread may change, and that a scan reads while all of them are stopped.
class SharedRanges {
 public:
  constexpr SharedRanges() = default;

  void add(os::Range range) {
    const os::Lock lock(mutex_);
    ranges_.add(range);
    ever_used_ = true;
  }

  void remove(os::Range range) {
    if (!ever_used_) return;
    const os::Lock lock(mutex_);
    ranges_.remove(range);
  }

  const os::RangeSet& while_stopped() const { return ranges_; }

 private:
  os::Mutex mutex_;
  os::RangeSet ranges_;
  std::atomic<bool> ever_used_ = false;
};

}  // namespace bt::scan
