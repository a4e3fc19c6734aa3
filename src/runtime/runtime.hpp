// The runtime's state. It starts at the first call that needs it, since malloc is called before any constructor.
#pragma once

#include <atomic>
#include <cstdint>

#include "os/cpu.hpp"
#include "os/immortal.hpp"
#include "runtime/settings.hpp"
#include "scan/roots.hpp"
#include "track/snapshot_builder.hpp"
#include "track/tracker.hpp"

namespace bt::runtime {

enum class Mode : std::uint32_t {
  unready,  ///< Not started, or in a new child that we have yet to notice.
  tracking,
  passing,  ///< This program is not checked. Calls go straight through.
  paused,   ///< A scan is under way, and a thread that it could not stop must keep out of the heap.
};

/// It has a page to itself, which the kernel wipes in a forked child. So even a fork that runs no handlers is noticed
/// by the child's first call, at no cost to any other.
struct alignas(os::cpu::largest_page_size) ModeWord {
  std::atomic<std::uint32_t> word;
  void change(Mode from, Mode to) {
    auto expected = static_cast<std::uint32_t>(from);
    word.compare_exchange_strong(expected, static_cast<std::uint32_t>(to));
  }
  Mode load() const { return Mode{word.load(std::memory_order_acquire)}; }
  void store(Mode value) { word.store(static_cast<std::uint32_t>(value), std::memory_order_release); }
};

#pragma GCC visibility push(hidden)
extern constinit ModeWord mode;
extern constinit os::Immortal<track::Tracker> tracker;
extern constinit os::Immortal<scan::KnownMemory> known_memory;
extern constinit Settings settings;
extern constinit os::Range loader_code;
extern constinit os::Range own_code;
/// Whether our operators new and delete are the ones that count.
extern constinit bool serves_new;
#pragma GCC visibility pop

inline track::SnapshotBuilder new_snapshot() { return {tracker->recorder(), tracker->sites(), own_code}; }

inline constexpr int wrong_usage_status = 2;

/// For options that cannot be honoured. It is better to say so than to check something else.
[[noreturn]] void refuse_to_start(std::string_view reason);

[[gnu::noinline]] bool is_tracking_slowly();

/// For the quick paths, which leave starting and waiting to the slow ones.
[[gnu::always_inline]] inline bool is_already_tracking() { return mode.load() == Mode::tracking; }

/// Starts the runtime or adopts a new child if need be, and waits while a scan is under way.
[[gnu::always_inline]] inline bool is_tracking() {
  return __builtin_expect(is_already_tracking(), 1) || is_tracking_slowly();
}

inline void ensure_started() { is_tracking(); }

/// In place of the start that the first call would make, for a process that has long been running. It sets up only
/// what counting needs, and leaves the mode as it is.
void start_late();

/// From now on, calls go straight through. There must be no block in a slab.
void stop_tracking(snapshot::Unchecked reason);

/// To be called in a new child. gVisor does not wipe the mode, and a child may be killed before it calls us.
void notice_fork();

/// The call that entered the function in which this stands.
#define BT_CALLER() ::bt::os::cpu::caller_of(::backtrack::detail::own_frame())

}  // namespace bt::runtime
