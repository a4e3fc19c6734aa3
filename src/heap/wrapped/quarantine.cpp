#include "heap/wrapped/quarantine.hpp"

#include <bit>
#include <span>

#include "os/assert.hpp"
#include "os/pages.hpp"

namespace bt::heap {
namespace {

constinit std::atomic<std::size_t> threads_seen = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t thread_number = 0;

}  // namespace

Quarantine::~Quarantine() {
  drain();
  for (Lane& lane : lanes_) os::deallocate(lane.ring, (ring_mask_ + 1) * sizeof(os::Range));
}

void Quarantine::start(std::size_t budget, Release release, void* context) {
  context_ = context;
  release_ = release;
  budget_ = budget;
  ring_mask_ = std::bit_ceil(budget / quarantine_overhead) - 1;
}

Quarantine::Lane* Quarantine::enter_own_lane() {
  if (thread_number == 0) thread_number = ++threads_seen;
  Lane& lane = lanes_[thread_number % lane_count];
  if (!lane.try_enter()) return nullptr;
  if (lane.ring == nullptr) lane.ring = static_cast<os::Range*>(os::allocate((ring_mask_ + 1) * sizeof(os::Range)));
  if (lane.ring != nullptr) return &lane;
  lane.leave();
  return nullptr;
}

void Quarantine::release_oldest(Lane& lane) const {
  BT_ASSERT(lane.oldest != lane.newest);
  const os::Range block = lane.ring[lane.oldest++ & ring_mask_];
  lane.bytes -= block.size() + quarantine_overhead;
  release_(context_, block.begin);
}

void Quarantine::hold(os::Range block) {
  Lane* const lane = admits(block.size()) ? enter_own_lane() : nullptr;
  if (lane == nullptr) return release_(context_, block.begin);

  lane->bytes += block.size() + quarantine_overhead;
  while (lane->bytes > budget_) release_oldest(*lane);
  BT_ASSERT(lane->newest - lane->oldest <= ring_mask_);
  lane->ring[lane->newest & ring_mask_] = block;
  std::atomic_signal_fence(std::memory_order_release);  // A scan reads the ring as far as `newest`.
  ++lane->newest;
  lane->leave();
}

bool Quarantine::drain() {
  bool released = false;
  for (Lane& lane : std::span(lanes_).first(std::min(threads_seen + 1, lane_count))) {
    if (!lane.try_enter()) continue;
    released |= lane.oldest != lane.newest;
    while (lane.oldest != lane.newest) release_oldest(lane);
    lane.leave();
  }
  return released;
}

}  // namespace bt::heap
