// Capturing the calling thread's stack. A trace is only addresses: resolve.hpp and raw.hpp give them meaning.
#pragma once

#include <array>
#include <backtrack/detail/cpu.hpp>
#include <backtrack/export.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace backtrack {

/// A return address in this process. A frame that a signal interrupted has its instruction's address plus one.
using Address = std::uintptr_t;

/// Return addresses, innermost first. Every kind of trace converts to this.
using Frames = std::span<const Address>;

/// How a stack is walked.
enum class Unwinder : std::uint8_t {
  fast,          ///< By the unwind tables, each rule read once. It needs no frame pointers.
  precise,       ///< By libunwind, which is loaded on first use. That use allocates, and is not for a signal handler.
  instrumented,  ///< By the shadow stack that code built with the target backtrack::instrumented keeps.
};

/// Whether libunwind can be loaded, or whether instrumented code has run on this thread. An unwinder that is not
/// available gives empty traces.
BACKTRACK_API bool is_available(Unwinder unwinder) noexcept;

namespace detail {

struct Request {
  CallFrame frame{};
  std::size_t skip = 0;
  Unwinder unwinder = Unwinder::fast;
};

struct Captured {
  std::size_t size = 0;
  bool truncated = false;
};

/// Walks from the caller of the function whose `own_frame()` is `frame`.
BACKTRACK_API Captured capture_above(CallFrame frame, std::span<Address> frames, std::size_t skip,
                                     Unwinder unwinder) noexcept;

}  // namespace detail

/// The innermost `Capacity` frames of a stack, or fewer. Trivially copyable.
template <std::size_t Capacity>
struct BasicTrace {
  constexpr BasicTrace() noexcept : addresses{} {}
  /// For `capture`. Zeroing it all first would be a good part of the time.
  [[gnu::always_inline, gnu::no_instrument_function]] explicit BasicTrace(const detail::Request& request) noexcept {
    const detail::Captured captured = detail::capture_above(request.frame, addresses, request.skip, request.unwinder);
    count = static_cast<std::uint32_t>(captured.size);
    truncated = captured.truncated;
    for (std::size_t index = count; index < Capacity; ++index) addresses[index] = 0;
  }

  std::array<Address, Capacity> addresses;  ///< Zero from `count` on.
  std::uint32_t count = 0;
  bool truncated = false;  ///< The stack has more frames, or may have.

  constexpr const Address* begin() const noexcept { return addresses.data(); }
  constexpr const Address* end() const noexcept { return addresses.data() + count; }
  constexpr std::size_t size() const noexcept { return count; }
  constexpr bool empty() const noexcept { return count == 0; }
  constexpr Address operator[](std::size_t index) const noexcept { return addresses[index]; }

  friend bool operator==(const BasicTrace&, const BasicTrace&) = default;
};

using Trace = BasicTrace<16>;

/// The caller's stack, without its innermost `skip` frames. An inlined function has no frame of its own.
/// It allocates nothing, takes no lock, and is safe in a signal handler.
template <std::size_t Capacity = 16>
[[nodiscard, gnu::noinline, gnu::no_instrument_function]] BasicTrace<Capacity> capture(
    std::size_t skip = 0, Unwinder unwinder = Unwinder::fast) noexcept {
  return BasicTrace<Capacity>(detail::Request{detail::own_frame(), skip, unwinder});
}

/// Like `capture`, into the caller's memory. Returns the number of frames, and leaves the rest of `frames` alone.
BACKTRACK_API std::size_t capture_into(std::span<Address> frames, std::size_t skip = 0,
                                       Unwinder unwinder = Unwinder::fast) noexcept;

/// Like `capture`, for at most `max` frames. It allocates as much as the stack needs, so `max` may be SIZE_MAX.
[[nodiscard]] BACKTRACK_API std::vector<Address> capture_n(std::size_t max, std::size_t skip = 0,
                                                           Unwinder unwinder = Unwinder::fast);

}  // namespace backtrack
