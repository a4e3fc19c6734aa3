#include "track/bad_free_log.hpp"

#include <memory>

namespace bt::track {

BadFree BadFreeLog::add(BadFree bad, capture::StackId allocated_by) {
  std::uint64_t key = static_cast<std::uint64_t>(bad.kind);
  for (const capture::StackId stack : {bad.stack, allocated_by, bad.freed_by}) {
    key = os::mix(key ^ key >> 32) + static_cast<std::uint64_t>(stack);
  }

  const os::Lock lock(mutex_);
  if (const std::uint32_t* serial = serials_.find(key)) {
    ++records_[*serial].count;
    return records_[*serial];
  }
  bad.serial = records_.size();
  if (records_.add(bad, arena_) != nullptr) serials_.insert(key, bad.serial);
  return bad;
}

void BadFreeLog::forget_all() {
  first_ = records_.size();
  // Another thread may have been growing the old one at the fork, so it is not even fit to be destroyed.
  std::construct_at(&serials_);
}

}  // namespace bt::track
