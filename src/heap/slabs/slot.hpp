// What lies in a slot beside the program's own bytes.
//
// The canary reaches from the block's end to the next multiple of 16, and the slot's last byte is part of it too.
#pragma once

#include <array>
#include <cstring>

#include "heap/checks.hpp"
#include "heap/slabs/slab.hpp"

namespace bt::heap {

/// Sixteen bytes of one kind, and then sixteen of another. Any block's last piece is a window on these.
class Edge {
 public:
  constexpr Edge(std::uint8_t inside, std::uint8_t outside) {
    for (std::size_t i = 0; i < bytes_.size(); ++i) bytes_[i] = i < smallest_slot ? inside : outside;
  }

  const std::uint8_t* inside() const { return bytes_.data(); }
  const std::uint8_t* last_piece(std::size_t size) const { return &bytes_[smallest_slot - size % smallest_slot]; }

 private:
  alignas(2 * smallest_slot) std::array<std::uint8_t, 2 * smallest_slot> bytes_{};
};

inline constexpr Edge zeroed_edge(0, poison_byte);

/// Fills a block of `size` bytes, and puts the canary after it. Returns `slot`.
[[gnu::always_inline]] inline void* prepare_slot(void* slot, std::size_t size, std::size_t slot_size,
                                                 const Edge& edge) {
  const std::size_t last_piece = os::align_down(size, smallest_slot);
  auto* bytes = static_cast<std::uint8_t*>(slot);
  if (size < 4 * smallest_slot) {
    // Stores that may fall on one another, so that no branch has to guess the size.
    std::array<std::uint8_t, smallest_slot> piece{};
    std::memcpy(piece.data(), edge.inside(), piece.size());
    const auto fill = [&](auto... offsets) { (std::memcpy(bytes + offsets, piece.data(), piece.size()), ...); };
    fill(0, std::min(last_piece, smallest_slot), last_piece & 2 * smallest_slot);
  } else {
    bytes = static_cast<std::uint8_t*>(std::memset(slot, *edge.inside(), size));
  }
  std::memcpy(bytes + last_piece, edge.last_piece(size), smallest_slot);
  bytes[slot_size - 1] = poison_byte;
  return bytes;
}

[[gnu::always_inline]] inline std::uint64_t load_word(const void* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

[[gnu::always_inline]] inline bool has_whole_canary(const Block& block) {
  static constexpr Edge masks(0, 0xff);
  const auto* const piece = os::pointer_to<std::uint8_t>(block.address() + os::align_down(block.size(), smallest_slot));
  const std::uint8_t* const mask = masks.last_piece(block.size());
  return (((load_word(piece) ^ poison_word) & load_word(mask)) |
          ((load_word(piece + 8) ^ poison_word) & load_word(mask + 8))) == 0;
}

inline os::Range canary_in_slot(os::Range block) { return {block.end, os::align_up(block.end + 1, smallest_slot)}; }

[[gnu::always_inline]] inline void poison_slot(const Block& block, Fill fill) {
  static_assert(least_poison == smallest_slot);
  std::memset(os::pointer_to(block.address()), poison_byte, least_poison);
  if (fill == Fill::junk) [[unlikely]]
    std::memset(os::pointer_to(block.address()), poison_byte, block.size());
}

/// Reports damage to the canary or the poison of a sealed block, unless it ran over from the slot before.
void check_slot(const Slab& slab, Block& block, const Checks& checks);

/// Checks the freed blocks in up to 64 neighbouring slots, and unseals them: the memory is about to change.
void unseal_freed_slots(const Slab& slab, std::size_t first, std::uint64_t slots, const Checks& checks);

/// Checks every block of the slab. With other threads stopped, and under a FaultGuard.
void check_slab(const Slab& slab, const Checks& checks);

}  // namespace bt::heap
