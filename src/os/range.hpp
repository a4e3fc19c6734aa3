#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace bt::os {

/// A runtime address in this process.
using Address = std::uintptr_t;

template <class T>
Address address_of(T* pointer) {
  return reinterpret_cast<Address>(pointer);
}

template <class T = void>
T* pointer_to(Address address) {
  return reinterpret_cast<T*>(address);
}

/// `alignment` is a power of two.
constexpr Address align_down(Address address, std::size_t alignment) { return address & ~(alignment - 1); }
constexpr Address align_up(Address address, std::size_t alignment) {
  return align_down(address + alignment - 1, alignment);
}

/// The addresses from `begin` up to, but not including, `end`.
struct Range {
  Address begin = 0;
  Address end = 0;

  template <class T>
  static Range of(T* first, std::size_t size) {
    return {address_of(first), address_of(first) + size};
  }

  constexpr bool empty() const { return begin >= end; }
  constexpr std::size_t size() const { return end - begin; }
  constexpr bool contains(Address address) const { return begin <= address && address < end; }
  constexpr bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  /// Empty if they do not meet.
  constexpr Range clipped_to(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }

  friend constexpr bool operator==(Range, Range) = default;
};

}  // namespace bt::os
