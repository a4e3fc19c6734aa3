#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "os/vector.hpp"

namespace bt::os {

/// Spreads a word's bits, best into the upper ones.
constexpr std::uint64_t mix(std::uint64_t word) { return word * 0x9e3779b97f4a7c15; }

/// A map from 64-bit keys, in the runtime's own memory. Nothing is ever removed.
template <class Value>
class HashMap {
 public:
  /// The pointer holds until the next `insert`.
  Value* find(std::uint64_t key) {
    if (slots_.empty()) return nullptr;
    Slot& slot = probe(slots_, key);
    return slot.used ? &slot.value : nullptr;
  }

  /// `key` must be new. False if there is no room.
  bool insert(std::uint64_t key, const Value& value) {
    if (2 * size_ >= slots_.size() && !grow()) return false;
    probe(slots_, key) = {key, value, true};
    ++size_;
    return true;
  }

  std::size_t size() const { return size_; }

 private:
  struct Slot {
    std::uint64_t key;
    Value value;
    bool used;
  };

  static Slot& probe(Vector<Slot>& slots, std::uint64_t key) {
    const std::size_t mask = slots.size() - 1;
    for (std::size_t at = mix(key) >> std::countl_zero(mask);; at = (at + 1) & mask) {
      if (!slots[at].used || slots[at].key == key) return slots[at];
    }
  }

  bool grow() {
    Vector<Slot> larger;
    if (!larger.resize(std::max<std::size_t>(32, 2 * slots_.size()))) return false;
    for (const Slot& slot : slots_) {
      if (slot.used) probe(larger, slot.key) = slot;
    }
    slots_ = std::move(larger);
    return true;
  }

  Vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace bt::os
