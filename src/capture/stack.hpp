#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "capture/layout.hpp"

namespace bt::capture {

/// Stacks are numbered from 1, in the order in which they were first seen.
enum class StackId : std::uint32_t { none = 0 };
inline constexpr unsigned stack_id_bits = 24;

/// What a stack was recorded for. The same frames with another tag are another stack.
enum class Tag : std::uint16_t {};

/// One distinct stack. Its slots follow it in memory: first the frames, then the frame pointers of its layout.
struct alignas(8) Stack {
  /// The first frame and the tag, if its layout is repeatable and its code is still loaded. Otherwise zero.
  std::atomic<std::uint64_t> key;
  StackId id;
  /// For the tracker, which finds its own record of the stack here without a further lookup.
  mutable std::atomic<std::uint32_t> site;
  std::uint32_t height;
  std::uint32_t first_frame_pointer;
  std::uint16_t frame_count;
  std::uint16_t frame_pointer_count;
  Tag tag;
  bool truncated;
  /// Some of its code was unloaded, so the same addresses now mean something else.
  std::atomic<bool> retired;

  static constexpr std::uint32_t unused_frame_pointer = ~std::uint32_t{0};
  static std::uint64_t key_of(os::Address pc, Tag tag) { return pc << 16 | static_cast<std::uint64_t>(tag); }

  std::span<const Slot> frames() const { return {reinterpret_cast<const Slot*>(this + 1), frame_count}; }
  std::span<const Slot> frame_pointers() const { return {frames().data() + frame_count, frame_pointer_count}; }

  /// Whether a walk from `caller`, whose key is this stack's, would find this stack again. The stack must be
  /// readable up to `height`.
  [[gnu::always_inline]] bool is_at(const os::cpu::Caller& caller) const {
    const os::Address sp = caller.sp;
    const auto holds = [sp](Slot slot) { return StackMemory::return_address_at(sp + slot.distance()) == slot.value(); };

    // In threes, which leaves none over at the default depths.
    std::span<const Slot> rest = frames().subspan(1);
    for (; rest.size() >= 3; rest = rest.subspan(3)) {
      if (!holds(rest[0]) || !holds(rest[1]) || !holds(rest[2])) return false;
    }
    for (const Slot slot : rest) {
      if (!holds(slot)) return false;
    }
    for (const Slot& slot : frame_pointers()) {
      if (StackMemory::word_at(sp + slot.distance()) != sp + slot.value()) return false;
    }
    return first_frame_pointer == unused_frame_pointer || caller.fp == sp + first_frame_pointer;
  }
};
static_assert(sizeof(Stack) == 32);

}  // namespace bt::capture
