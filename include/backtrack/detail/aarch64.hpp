// See cpu.hpp. x86_64.hpp says what each of these is for.
#pragma once

#include <cstddef>

namespace backtrack::detail {

/// The record may lie anywhere in the frame.
struct CallFrame {
  const void* record;
  const void* callers_sp;
};

[[gnu::always_inline, gnu::no_instrument_function]] inline CallFrame own_frame(
    const void* record = __builtin_frame_address(0),
#if defined(__clang__)  // Whose __builtin_dwarf_cfa gives the record too.
    const void* callers_sp = __builtin_sponentry()
#else
    const void* callers_sp = __builtin_dwarf_cfa()
#endif
        ) noexcept {
  return {record, callers_sp};
}

/// `size` is a multiple of 16.
[[gnu::always_inline, gnu::no_instrument_function]] inline void wipe_dead_stack(std::size_t size) {
  asm volatile("mov x16, sp\n 1: stp xzr, xzr, [x16, -16]!\n subs %0, %0, 16\n b.hi 1b"
               : "+r"(size)
               :
               : "x16", "cc", "memory");
}

}  // namespace backtrack::detail
