#include "track/quarantine.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "os/pages.hpp"

namespace bt::track {

Quarantine::~Quarantine() {
  drain();
  for (Lane& lane : lanes_) {
    os::deallocate(lane.ring, (ring_mask_ + 1) * sizeof(Held));
    os::deallocate(lane.spares, sizeof(Spares));
  }
  lane_of_thread = nullptr;
}

void Quarantine::start(std::size_t budget, Release release) {
  release_ = release;
  budget_ = budget;
  // A larger block would push out too much else.
  largest_charge_ = std::min<std::size_t>(budget / 2, std::numeric_limits<std::uint32_t>::max());
  ring_mask_ = std::bit_ceil(budget / overhead) - 1;
}

Quarantine::Lane* Quarantine::choose_lane() {
  Lane& lane = lanes_[turns_++ % lane_count];
  if (!lane.try_enter()) return nullptr;
  if (lane.ring == nullptr) lane.ring = static_cast<Held*>(os::allocate((ring_mask_ + 1) * sizeof(Held)));
  if (lane.ring != nullptr) lane_of_thread = &lane;
  lane.leave();
  return lane_of_thread;
}

Spares* Quarantine::make_spares(Lane& lane) { return lane.spares = static_cast<Spares*>(os::allocate(sizeof(Spares))); }

bool Quarantine::drain() {
  bool released = false;
  const auto release = [&](os::Address block) {
    release_(os::pointer_to(block));
    released = true;
  };
  for (Lane& lane : lanes_) {
    if (!lane.try_enter()) continue;
    while (lane.oldest != lane.newest) release(pop_oldest(lane).block);
    if (Spares* const spares = lane.spares) spares->clear(release);
    lane.leave();
  }
  return released;
}

}  // namespace bt::track
