#pragma once

#include <cstddef>
#include <span>

#include "capture/growing_cache.hpp"
#include "capture/module_list.hpp"
#include "capture/rule_cache.hpp"
#include "capture/stack_table.hpp"
#include "capture/walk.hpp"
#include "os/hash_map.hpp"

namespace bt::capture {

/// Turns a caller into its stack in the table. Thread-safe, and safe in a signal handler.
///
/// A return address and a stack pointer together nearly always identify the whole stack, since the pointer sums up the
/// sizes of all frames. So it first tries the few stacks last seen with that pair, and walks only if none is there.
class Recorder {
 public:
  /// Another unwinder, with the contract of `walk`.
  using Unwinder = Walked (*)(os::cpu::Caller caller, std::span<Address> frames);

  constexpr Recorder() = default;

  /// To be called before the first `record`.
  void start();
  /// Has every stack from now on walked by `unwinder`, or by our own if that is null. No other thread may be recording.
  void use_unwinder(Unwinder unwinder);

  /// `depth` is at least 1, and always the same for one tag. Null if there is no room.
  [[gnu::always_inline]] const Stack* record(const os::cpu::Caller& caller, std::size_t depth, Tag tag) {
    const Stack* known = guess(caller, tag);
    return known != nullptr ? known : record_by_walking(caller.pc, caller.sp, caller.fp, depth, tag);
  }

  /// The quick half of `record`, which calls nothing. Null unless the stack was seen lately, on this thread's own
  /// stack.
  [[gnu::always_inline]] const Stack* guess(const os::cpu::Caller& caller, Tag tag) {
    return known_stack.contains(caller.sp)
               ? guess_within(caller, tag, [&](std::size_t height) { return height <= known_stack.end - caller.sp; })
               : nullptr;
  }

  /// The slow half. The caller comes in pieces, so that it can stay in registers.
  const Stack* record_by_walking(Address pc, Address sp, Address fp, std::size_t depth, Tag tag);

  /// The stack that has the frame `pc` alone, if it was seen lately. It calls nothing, and reads no stack.
  [[gnu::always_inline]] const Stack* guess_caller(Address pc, Tag tag) {
    const std::uint64_t key = Stack::key_of(pc, tag);
    for (const auto& way : guesses_.bucket(hash({.pc = pc}))) {
      const Stack* stack = way.load(std::memory_order_acquire);
      if (stack == nullptr || stack->key.load(std::memory_order_relaxed) == key) [[likely]]
        return stack;
    }
    return nullptr;
  }
  /// The slow half of that. No whole stack may have the same tag.
  const Stack* record_caller(Address pc, Tag tag);

  /// Keeps frames that were walked elsewhere.
  const Stack* record(std::span<const Address> frames, bool truncated, Tag tag);

  /// The record of the image that holds `address` now, or null.
  const Module* module_at(Address address);
  /// Must be called for each image that is unloaded, before another can take its place.
  /// Returns whether any stack had been seen in it.
  bool note_unloaded(const link_map* link);

  const StackTable& stacks() const { return stacks_; }
  const ModuleList& modules() const { return modules_; }

 private:
  static std::size_t hash(const os::cpu::Caller& caller) { return os::mix(caller.pc ^ caller.sp << 20) >> 46; }

  /// `is_readable(height)` says whether that much of the stack can be read.
  [[gnu::always_inline]] const Stack* guess_within(const os::cpu::Caller& caller, Tag tag, auto&& is_readable) {
    const std::uint64_t key = Stack::key_of(caller.pc, tag);
    for (const auto& way : guesses_.bucket(hash(caller))) {
      const Stack* stack = way.load(std::memory_order_acquire);
      if (stack == nullptr) break;
      if (stack->key.load(std::memory_order_relaxed) == key && is_readable(stack->height) && stack->is_at(caller))
          [[likely]]
        return stack;
    }
    return nullptr;
  }

  GrowingCache<const Stack*, 4, 128, 1U << 16> guesses_;
  Unwinder unwinder_ = nullptr;
  StackTable stacks_;
  ModuleList modules_;
  RuleCache rules_;
};

}  // namespace bt::capture
