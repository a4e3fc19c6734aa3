// See cpu.hpp.
#pragma once

#include <cstddef>

namespace backtrack::detail {

/// All that is needed to find a function's caller, for as long as the function has not returned.
using CallFrame = const void*;

/// That of the function which calls this.
[[gnu::always_inline, gnu::no_instrument_function]] inline CallFrame own_frame(
    const void* record = __builtin_frame_address(0)) noexcept {
  return record;
}

/// Zeroes `size` bytes just below the stack pointer. A function could not, since its own frame has gaps. The caller
/// must make a call that is no tail call, so that it keeps nothing there.
[[gnu::always_inline, gnu::no_instrument_function]] inline void wipe_dead_stack(std::size_t size) {
  asm volatile("movq %%rsp, %%rdi\n subq %%rcx, %%rdi\n rep stosb" : "+c"(size) : "a"(0) : "rdi", "cc", "memory");
}

}  // namespace backtrack::detail
