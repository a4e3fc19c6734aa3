// The preload's state. It starts at the first call that needs it, since malloc is called before any constructor.
#pragma once

#include <atomic>
#include <cstdint>

#include "os/cpu.hpp"
#include "os/immortal.hpp"
#include "preload/settings.hpp"
#include "scan/roots.hpp"
#include "track/tracker.hpp"

namespace bt::preload {

enum class Mode : std::uint32_t {
  unready,  ///< Not started, or in a new child that we have yet to notice.
  tracking,
  passing,  ///< This program is not checked. Calls go straight through.
  paused,   ///< A scan is under way, and a thread that it could not stop must keep out of the map.
};

/// It has a page to itself, which the kernel wipes in a forked child. So even a fork that runs no handlers is noticed
/// by the child's first call, at no cost to any other.
struct alignas(os::cpu::page_size) Gate {
  std::atomic<std::uint32_t> mode;

  Mode load() const { return Mode{mode.load(std::memory_order_acquire)}; }
  void store(Mode value) { mode.store(static_cast<std::uint32_t>(value), std::memory_order_release); }
};

#pragma GCC visibility push(hidden)
extern constinit Gate gate;
extern constinit os::Immortal<track::Tracker> tracker;
extern constinit os::Immortal<scan::Surroundings> surroundings;
extern constinit Settings settings;
extern constinit os::Range loader_image;
extern constinit os::Range own_code;
#pragma GCC visibility pop

inline constexpr int wrong_usage_status = 2;

/// For options that cannot be honoured. It is better to say so than to check something else.
[[noreturn]] void refuse_to_start(std::string_view reason);

[[gnu::noinline]] bool is_tracking_slowly();

/// For the quick paths, which leave starting and waiting to the slow ones.
[[gnu::always_inline]] inline bool is_already_tracking() { return gate.load() == Mode::tracking; }

/// Starts the runtime if need be.
[[gnu::always_inline]] inline bool is_tracking() {
  return __builtin_expect(is_already_tracking(), 1) || is_tracking_slowly();
}

inline void ensure_started() { is_tracking(); }

/// To be called in a new child. gVisor does not wipe the gate, and a child may be killed before it calls us.
void notice_fork();

/// The call that entered the function in which this stands.
#define BT_CALL_SITE() ::bt::os::cpu::call_site(__builtin_frame_address(0))

}  // namespace bt::preload
