// How a heap notices writes that it did not see.
//
// A canary follows each block's last byte, and poison lies in a freed block. They are the same byte, so a small block
// can be poisoned while it is still live, and no moment shows damage that is not there.
#pragma once

#include <cstring>
#include <optional>

#include "heap/block.hpp"

namespace bt::heap {

using snapshot::HeapErrorKind;

inline constexpr std::uint8_t poison_byte = byte_of(snapshot::Junk::freed);
inline constexpr std::uint64_t poison_word = word_of(snapshot::Junk::freed);
/// What glibc would overwrite too.
inline constexpr std::size_t least_poison = 16;
/// Of a wrapped block.
inline constexpr std::size_t longest_canary = 64;
/// Beyond this, touching a block's pages could cost the program far more than it was going to spend on them.
inline constexpr std::size_t most_filled = 128 << 10;

enum class Fill : std::uint8_t {
  zero,  ///< In a fresh block, since old pointers would keep lost blocks alive. Only a freed one's start is poisoned.
  junk,  ///< In both.
};

constexpr std::uint8_t fresh_byte(Fill fill) { return fill == Fill::junk ? byte_of(snapshot::Junk::unwritten) : 0; }

constexpr os::Range poisoned_part(os::Range block, Fill fill) {
  return block.clipped_to({block.begin, block.begin + (fill == Fill::junk ? most_filled : least_poison)});
}

inline void set_bytes(os::Range range, std::uint8_t byte) {
  if (!range.empty()) std::memset(os::pointer_to(range.begin), byte, range.size());
}

inline bool holds_only(std::uint8_t byte, os::Range range) {
  const auto* const bytes = os::pointer_to<const std::uint8_t>(range.begin);
  return range.empty() || (*bytes == byte && std::memcmp(bytes, bytes + 1, range.size() - 1) == 0);
}

/// The first address that holds something else.
inline std::optional<Address> find_other_than(std::uint8_t byte, os::Range range) {
  if (holds_only(byte, range)) return std::nullopt;
  const auto* const bytes = os::pointer_to<const std::uint8_t>(range.begin);
  return os::address_of(std::find_if(bytes, bytes + range.size(), [byte](std::uint8_t one) { return one != byte; }));
}

/// An access to `address` that was meant for `block`.
struct Damage {
  HeapErrorKind kind;
  Block block;
  Address address;
};

struct Checks {
  Fill fill = Fill::zero;
  /// It is called once for a block, from inside the heap, and may come back in.
  void (*on_damage)(void* context, const Damage& damage) = nullptr;
  void* context = nullptr;

  void report(const Damage& damage) const {
    if (on_damage != nullptr) on_damage(context, damage);
  }
};

}  // namespace bt::heap
