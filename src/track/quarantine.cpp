#include "track/quarantine.hpp"

#include <bit>

#include "os/pages.hpp"

namespace bt::track {

Quarantine::~Quarantine() {
  drain();
  for (Lane& lane : lanes_) os::deallocate(lane.ring, (ring_mask_ + 1) * sizeof(Held));
  lane_number = 0;
}

void Quarantine::start(std::size_t budget, Release release) {
  release_ = release;
  budget_ = budget;
  largest_charge_ = budget / 2;  // A larger block would push out too much else.
  ring_mask_ = std::bit_ceil(budget / overhead) - 1;
}

Quarantine::Lane* Quarantine::choose_lane() {
  const std::size_t index = turns_++ % lane_count;
  Lane& lane = lanes_[index];
  if (!lane.try_enter()) return nullptr;
  if (lane.ring == nullptr) lane.ring = static_cast<Held*>(os::allocate((ring_mask_ + 1) * sizeof(Held)));
  if (lane.ring != nullptr) lane_number = index + 1;
  lane.leave();
  return lane_number != 0 ? &lane : nullptr;
}

bool Quarantine::drain() {
  bool released = false;
  for (Lane& lane : lanes_) {
    if (!lane.try_enter()) continue;
    released |= lane.oldest != lane.newest;
    while (lane.oldest != lane.newest) release_oldest(lane);
    lane.leave();
  }
  return released;
}

}  // namespace bt::track
