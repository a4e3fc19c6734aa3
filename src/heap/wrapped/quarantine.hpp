#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "heap/block.hpp"
#include "os/cpu.hpp"
#include "os/range.hpp"

namespace bt::heap {

/// Holds freed blocks back from the backing allocator for a while, so that their addresses are not reused at once.
///
/// Threads share a fixed number of lanes, which spares us knowing when one ends. Nobody ever waits for a lane: if it is
/// busy, because another thread shares it or a signal handler came in, the block skips the quarantine.
class Quarantine {
 public:
  using Release = void (*)(void* context, Address block);
  static constexpr std::size_t lane_count = 64;

  constexpr Quarantine() = default;
  Quarantine(const Quarantine&) = delete;
  ~Quarantine();

  /// Each lane holds up to `budget` bytes.
  void start(std::size_t budget, Release release, void* context = nullptr);

  /// A larger block would push out too much else, and is released at once.
  bool admits(std::size_t size) const { return size + quarantine_overhead <= budget_ / 2; }
  void hold(os::Range block);

  /// Gives back all that it can. False if that was nothing.
  bool drain();

  /// For a scan, with other threads stopped.
  void for_each(auto&& visit) const {
    for (const Lane& lane : lanes_) {
      for (std::size_t i = lane.oldest; i != lane.newest; ++i) visit(lane.ring[i & ring_mask_]);
    }
  }

 private:
  struct alignas(os::cpu::cache_line_size) Lane {
    std::atomic<bool> busy = false;
    os::Range* ring = nullptr;
    std::size_t oldest = 0;
    std::size_t newest = 0;
    std::size_t bytes = 0;

    bool try_enter() { return !busy.exchange(true, std::memory_order_acquire); }
    void leave() { busy.store(false, std::memory_order_release); }
  };

  /// Null if it is busy, or if there is no room for its ring.
  Lane* enter_own_lane();
  void release_oldest(Lane& lane) const;

  Release release_ = nullptr;
  void* context_ = nullptr;
  std::size_t budget_ = 0;
  std::size_t ring_mask_ = 0;
  std::array<Lane, lane_count> lanes_{};
};

}  // namespace bt::heap
