#pragma once

#include <sys/single_threaded.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "os/cpu.hpp"
#include "os/range.hpp"
#include "track/spares.hpp"

namespace bt::track {

/// Holds freed blocks back from the backing allocator for a while, so that their addresses are not reused at once.
///
/// Threads take turns at a fixed number of lanes, which spares us knowing when one ends. Nobody ever waits for a lane:
/// if it is busy, because another thread shares it or a signal handler came in, the block skips the quarantine.
class Quarantine {
 public:
  using Release = void (*)(void* block);
  static constexpr std::size_t lane_count = 64;

  constexpr Quarantine() = default;
  Quarantine(const Quarantine&) = delete;
  ~Quarantine();

  /// Each lane holds up to `budget` bytes.
  void start(std::size_t budget, Release release);

  [[gnu::always_inline]] void hold(os::Address block, std::size_t size, Kind kind) {
    const std::size_t charge = size + overhead;
    Lane* lane = charge <= largest_charge_ ? own_lane() : nullptr;
    if (lane == nullptr || !lane->try_enter()) [[unlikely]]
      return release_(os::pointer_to(block));
    lane->bytes += charge;
    while (lane->bytes > budget_) discharge_oldest(*lane);
    lane->ring[lane->newest & ring_mask_] = {block, static_cast<std::uint32_t>(charge), kind};
    ++lane->newest;
    lane->leave();
  }

  /// A block of `kind` that has served its time on this thread, or null.
  [[gnu::always_inline]] void* take_spare(Kind kind) {
    Lane* const lane = lane_of_thread;
    Spares* const spares = lane != nullptr ? lane->spares.load(std::memory_order_acquire) : nullptr;
    if (kind == Kind::none || spares == nullptr || !spares->has(kind) || !lane->try_enter()) return nullptr;
    const os::Address block = spares->take(kind);
    lane->leave();
    return os::pointer_to(block);
  }

  /// Gives back all that it can. False if that was nothing.
  bool drain();

  /// For a scan, with other threads stopped.
  void for_each(auto&& visit) const {
    for (const Lane& lane : lanes_) {
      for (std::size_t i = lane.oldest; i != lane.newest; ++i) {
        const Held& held = lane.ring[i & ring_mask_];
        visit(os::Range{held.block, held.block + held.charge - overhead});
      }
    }
  }

 private:
  /// What each block is charged on top of its size. It also bounds their number.
  static constexpr std::size_t overhead = 64;

  static constexpr std::size_t lookahead = 8;

  struct Held {
    os::Address block;
    std::uint32_t charge;
    Kind kind;
  };

  struct alignas(os::cpu::cache_line_size) Lane {
    std::atomic<bool> busy = false;
    Held* ring = nullptr;
    std::atomic<Spares*> spares = nullptr;  ///< Null until a block has served its time.
    std::size_t oldest = 0;
    std::size_t newest = 0;
    std::size_t bytes = 0;

    bool try_enter() {
      if (__libc_single_threaded == 0) return !busy.exchange(true, std::memory_order_acquire);
      if (busy.load(std::memory_order_relaxed)) return false;
      busy.store(true, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_acquire);
      return true;
    }
    void leave() { busy.store(false, std::memory_order_release); }
  };

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Lane* lane_of_thread = nullptr;

  Lane* own_lane() { return lane_of_thread != nullptr ? lane_of_thread : choose_lane(); }
  Lane* choose_lane();
  static Spares* make_spares(Lane& lane);

  Held pop_oldest(Lane& lane) const {
    const Held held = lane.ring[lane.oldest++ & ring_mask_];
    lane.bytes -= held.charge;
    return held;
  }

  void discharge_oldest(Lane& lane) const {
    // By its turn a block has usually gone cold, and the backing allocator reads the headers on both sides of it.
    const Held& soon = lane.ring[(lane.oldest + lookahead) & ring_mask_];
    __builtin_prefetch(os::pointer_to(soon.block - sizeof(std::size_t)), 1);
    __builtin_prefetch(os::pointer_to(soon.block + soon.charge - overhead), 1);
    __builtin_prefetch(&lane.ring[(lane.oldest + 4 * lookahead) & ring_mask_], 1);

    const Held held = pop_oldest(lane);
    const auto release = [this](os::Address block) { release_(os::pointer_to(block)); };
    if (held.kind == Kind::none) return release(held.block);
    Spares* spares = lane.spares.load(std::memory_order_relaxed);
    if (spares == nullptr) [[unlikely]]
      spares = make_spares(lane);
    spares != nullptr ? spares->put(held.block, held.kind, release) : release(held.block);
  }

  Release release_ = nullptr;
  std::size_t budget_ = 0;
  std::size_t largest_charge_ = 0;
  std::size_t ring_mask_ = 0;
  std::atomic<std::size_t> turns_ = 0;
  std::array<Lane, lane_count> lanes_{};
};

}  // namespace bt::track
