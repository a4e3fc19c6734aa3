#include <link.h>

#include <algorithm>
#include <backtrack/trace.hpp>

#include "capture/libunwind.hpp"
#include "capture/walk.hpp"
#include "library/capture_above.hpp"
#include "library/shadow_stack.hpp"
#include "os/glibc/loader.hpp"
#include "os/immortal.hpp"
#include "os/pages.hpp"

namespace bt::library {
namespace {

using backtrack::Unwinder;
using capture::Walked;

constinit os::Immortal<capture::RuleCache> rules;

[[gnu::constructor]] void start_keeping_rules() {
  rules->set_keeper(
      [](const capture::Image& image, void* /*context*/) { return os::glibc::is_never_unloaded(image.link); }, nullptr);
}

/// libunwind's answer lies on the stack first.
constexpr std::size_t deepest_precise_walk = 1024;

Walked walk_by(Unwinder unwinder, os::cpu::Caller caller, std::span<os::Address> frames) {
  switch (unwinder) {
    case Unwinder::fast:
      return capture::walk(*rules, caller, frames);
    case Unwinder::precise:
      if (!capture::load_libunwind()) break;
      return capture::walk_with_libunwind(caller, frames.first(std::min(frames.size(), deepest_precise_walk)));
    case Unwinder::instrumented:
      return walk_shadow_stack(caller, frames);
  }
  return {0, true};
}

/// An unwinder starts at the innermost frame, so the skipped ones need room too.
[[gnu::noinline]] Walked walk_and_skip(Unwinder unwinder, os::cpu::Caller caller, std::span<os::Address> frames,
                                       std::size_t skip) {
  constexpr std::size_t deepest_skip = std::size_t{1} << 24;
  if (skip > deepest_skip) return {0, true};
  std::array<os::Address, 64> nearby;
  const std::size_t depth = skip + frames.size();
  void* const room = depth <= nearby.size() ? nearby.data() : os::allocate(depth * sizeof(os::Address));
  if (room == nullptr) return {0, true};

  const std::span all(static_cast<os::Address*>(room), depth);
  const Walked walked = walk_by(unwinder, caller, all);
  const std::span kept = all.first(walked.count).subspan(std::min(skip, walked.count));
  std::ranges::copy(kept, frames.begin());
  if (room != nearby.data()) os::deallocate(room, all.size_bytes());
  return {kept.size(), walked.truncated};
}

}  // namespace

std::vector<os::Address> capture_n_above(backtrack::detail::CallFrame frame, std::size_t max, std::size_t skip,
                                         Unwinder unwinder) {
  constexpr std::size_t usual_depth = 64;
  constexpr std::size_t growth = 8;
  std::vector<os::Address> frames(std::min(max, usual_depth));
  for (;; frames.resize(std::min(max, frames.size() * growth))) {
    const backtrack::detail::Captured captured = backtrack::detail::capture_above(frame, frames, skip, unwinder);
    if (captured.size == frames.size() && captured.truncated && frames.size() < max) continue;
    frames.resize(captured.size);
    return frames;
  }
}

}  // namespace bt::library

namespace backtrack {

bool is_available(Unwinder unwinder) noexcept {
  if (unwinder == Unwinder::precise) return bt::capture::load_libunwind();
  return unwinder == Unwinder::fast || bt::library::has_shadow_stack();
}

detail::Captured detail::capture_above(CallFrame frame, std::span<Address> frames, std::size_t skip,
                                       Unwinder unwinder) noexcept {
  const bt::os::cpu::Caller caller = bt::os::cpu::caller_of(frame);
  const bt::capture::Walked walked = skip == 0 ? bt::library::walk_by(unwinder, caller, frames)
                                               : bt::library::walk_and_skip(unwinder, caller, frames, skip);
  return {walked.count, walked.truncated};
}

[[gnu::noinline]] std::size_t capture_into(std::span<Address> frames, std::size_t skip, Unwinder unwinder) noexcept {
  const bt::library::OwnFrame frame;
  return detail::capture_above(frame, frames, skip, unwinder).size;
}

[[gnu::noinline]] std::vector<Address> capture_n(std::size_t max, std::size_t skip, Unwinder unwinder) {
  const bt::library::OwnFrame frame;
  return bt::library::capture_n_above(frame, max, skip, unwinder);
}

}  // namespace backtrack
