// Where on the stack a walk found what it found.
//
// A walk is decided by the words that it reads. So if a later call starts at the same return address, and finds the
// same words at the same distances from its stack pointer, it has the same frames. Checking that takes loads which do
// not wait for one another, where a walk waits for a rule and a return address at each frame in turn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "capture/stack_memory.hpp"
#include "os/cpu.hpp"

namespace bt::capture {

/// A value of up to 48 bits, and its distance above the innermost stack pointer.
class Slot {
 public:
  static constexpr std::size_t farthest = 0xffff * sizeof(os::Address);

  Slot() = default;
  constexpr Slot(std::size_t distance, os::Address value) : bits_(value << 16 | distance / sizeof(os::Address)) {}

  constexpr os::Address value() const { return bits_ >> 16; }
  constexpr std::size_t distance() const { return (bits_ & 0xffff) * sizeof(os::Address); }

 private:
  std::uint64_t bits_;
};

/// Filled in by a walk.
struct Layout {
  /// For each frame, where its return address was. The first comes with the caller, and has no place.
  std::span<Slot> returns;
  /// Each saved frame pointer that a later frame was found by. Its value too is a distance from the stack pointer.
  std::span<Slot> frame_pointers;
  std::size_t frame_pointer_count = 0;
  /// The caller's own frame pointer as a distance, if a frame was found by it.
  std::optional<std::uint32_t> first_frame_pointer;
  /// How far above the stack pointer the walk read.
  std::size_t height = 0;
  /// False if the walk depended on anything else.
  bool repeatable = true;
};

}  // namespace bt::capture
