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

/// Turns a call site into its stack in the table. Thread-safe, and safe in a signal handler.
///
/// A return address and a stack pointer together nearly always identify the whole stack, since the pointer sums up the
/// sizes of all frames. So it first tries the few stacks last seen with that pair, and walks only if none is there.
class Recorder {
 public:
  /// Another unwinder, with the contract of `walk`.
  using Unwinder = Walked (*)(os::cpu::CallSite site, std::span<Address> frames);

  constexpr Recorder() = default;

  /// To be called before the first `record`.
  void start();
  /// Has every stack from now on walked by `unwinder`. No other thread may be recording.
  void use_unwinder(Unwinder unwinder);

  /// `depth` is at least 1, and always the same for one tag. Null if there is no room.
  [[gnu::always_inline]] const Stack* record(const os::cpu::CallSite& site, std::size_t depth, Tag tag) {
    const std::uint64_t key = Stack::key_of(site.pc, tag);
    StackMemory memory(site.sp);
    for (const auto& way : guesses_.bucket(hash(site))) {
      const Stack* guess = way.load(std::memory_order_acquire);
      if (guess == nullptr) break;
      if (guess->key.load(std::memory_order_relaxed) == key && guess->is_at(site, memory)) [[likely]]
        return guess;
    }
    return record_by_walking(site, depth, tag);
  }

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
  static std::size_t hash(const os::cpu::CallSite& site) { return os::mix(site.pc ^ site.sp << 20) >> 46; }

  const Stack* record_by_walking(os::cpu::CallSite site, std::size_t depth, Tag tag);

  GrowingCache<const Stack*, 4, 128, 1U << 16> guesses_;
  Unwinder unwinder_ = nullptr;
  StackTable stacks_;
  ModuleList modules_;
  RuleCache rules_;
};

}  // namespace bt::capture
