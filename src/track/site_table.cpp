#include "track/site_table.hpp"

namespace bt::track {

SiteId SiteTable::add(const capture::Stack* stack, Method method) {
  std::atomic<std::uint32_t>& latest =
      stack != nullptr ? stack->site : stackless_[static_cast<std::size_t>(method.tag())];
  const os::Lock lock(mutex_);
  if (latest <= last_of_earlier_epochs_) {
    const Site site{stack != nullptr ? stack->id : capture::StackId::none, method};
    if ((sites_.size() + 1) >> site_id_bits != 0 || sites_.add(site, arena_) == nullptr) return SiteId::none;
    latest = sites_.size();
  }
  return SiteId{latest.load()};
}

SiteId SiteTable::begin_epoch() {
  const os::Lock lock(mutex_);
  last_of_earlier_epochs_ = sites_.size();
  return next_id();
}

}  // namespace bt::track
