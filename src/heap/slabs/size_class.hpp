#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace bt::heap {

/// Slots go up in steps of 16 bytes to 1 KiB, and then in steps of 256.
///
/// A slot is longer than its block by at least a byte. Otherwise a pointer to the end of one block would keep the next
/// alive.
enum class SizeClass : std::uint8_t {};
inline constexpr std::size_t size_class_count = 76;
inline constexpr std::size_t smallest_slot = 16;
inline constexpr std::size_t largest_slot = 4096;

constexpr std::size_t index_of(SizeClass size_class) { return static_cast<std::size_t>(size_class); }

constexpr std::size_t slot_size_of(SizeClass size_class) {
  const std::size_t steps = index_of(size_class) + 1;
  return steps <= 64 ? steps * 16 : 1024 + (steps - 64) * 256;
}

/// By a block's size in sixteens.
inline constexpr auto size_classes = [] {
  std::array<SizeClass, largest_slot / smallest_slot> classes{};
  for (std::size_t i = 0; i < classes.size(); ++i) classes[i] = static_cast<SizeClass>(i < 64 ? i : 60 + i / 16);
  return classes;
}();

/// `size` and `alignment - 1` are below `largest_slot`. Every slot of the class is aligned as asked.
constexpr SizeClass size_class_for(std::size_t size, std::size_t alignment = smallest_slot) {
  return size_classes[(size | (alignment - 1)) / smallest_slot];
}

static_assert(slot_size_of(size_class_for(0)) == 16 && slot_size_of(size_class_for(16)) == 32);
static_assert(slot_size_of(size_class_for(1024)) == 1280 && slot_size_of(size_class_for(1024, 512)) == 1536);
static_assert(index_of(size_class_for(largest_slot - 1)) + 1 == size_class_count);

}  // namespace bt::heap
