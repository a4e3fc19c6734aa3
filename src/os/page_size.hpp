#pragma once

#include <sys/auxv.h>

#include <atomic>
#include <bit>
#include <cstddef>

#include "os/cpu.hpp"

namespace bt::os {

/// This kernel's. It is a constant on a processor that has but one, and elsewhere still a power of two to the compiler.
inline std::size_t page_size() {
  if constexpr (cpu::smallest_page_size == cpu::largest_page_size) return cpu::smallest_page_size;
  static constinit std::atomic<int> bits = 0;
  if (bits.load(std::memory_order_relaxed) == 0) [[unlikely]]
    bits = std::countr_zero(getauxval(AT_PAGESZ));
  return std::size_t{1} << bits.load(std::memory_order_relaxed);
}

}  // namespace bt::os
