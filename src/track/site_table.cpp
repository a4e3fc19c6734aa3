#include "track/site_table.hpp"

#include <algorithm>

namespace bt::track {

SiteId SiteTable::add(const capture::Stack* stack, Method method) {
  std::atomic<std::uint32_t>& latest =
      stack != nullptr ? stack->site : stackless_[static_cast<std::size_t>(method.tag())];
  for (;;) {
    std::uint32_t seen = latest;
    if (seen > last_of_earlier_epochs_) return SiteId{seen};
    const SiteId id = append({stack != nullptr ? stack->id : capture::StackId::none, method});
    if (id == SiteId::none) return id;
    // If another thread came first, ours is never used.
    latest.compare_exchange_strong(seen, static_cast<std::uint32_t>(id));
  }
}

SiteId SiteTable::site_for_sample(const capture::Stack* stack, Method method, std::size_t size) {
  if (stack == nullptr) return site_for(stack, method);
  // Eight steps to each doubling.
  const auto shift = static_cast<std::size_t>(std::bit_width(size >> 4));
  const auto step = static_cast<std::uint16_t>(8 * shift + (size >> shift));
  for (;;) {
    std::uint32_t newest = stack->site;
    for (SiteId id{newest}; id > SiteId{last_of_earlier_epochs_.load()}; id = (*this)[id].next) {
      if ((*this)[id].size_step == step) return id;
    }
    const SiteId id = append({stack->id, method, step, SiteId{newest}});
    if (id == SiteId::none) return id;
    stack->site.compare_exchange_strong(newest, static_cast<std::uint32_t>(id));
  }
}

SiteId SiteTable::append(Site site) {
  for (std::uint32_t count = count_; count < sites_.size() || make_room_after(count);) {
    if (!count_.compare_exchange_weak(count, count + 1)) continue;
    sites_[count] = site;
    return SiteId{count + 1};
  }
  return SiteId::none;
}

bool SiteTable::make_room_after(std::uint32_t count) {
  constexpr std::uint32_t batch = 48;
  constexpr std::uint32_t most = (1U << heap::site_id_bits) - 1;
  constexpr Site blank{capture::StackId::none, snapshot::Allocator::malloc};
  const os::Lock lock(mutex_);
  while (sites_.size() < std::min(count + batch, most) && sites_.add(blank, arena_) != nullptr) {
  }
  return count < sites_.size();
}

SiteId SiteTable::begin_epoch() {
  const os::Lock lock(mutex_);
  const std::uint32_t last = count_;
  last_of_earlier_epochs_ = last;
  return SiteId{last + 1};
}

}  // namespace bt::track
