// The one part of the header-only checks that is particular to the processor. Not for direct use.
#pragma once

#include <cstddef>

namespace backtrack::detail {

/// Zeroes `size` bytes just below the stack pointer. A function could not, since its own frame has gaps. The caller
/// must make a call that is no tail call, so that it keeps nothing there.
[[gnu::always_inline, gnu::no_instrument_function]] inline void wipe_dead_stack(std::size_t size) {
  asm volatile("movq %%rsp, %%rdi\n subq %%rcx, %%rdi\n rep stosb" : "+c"(size) : "a"(0) : "rdi", "cc", "memory");
}

}  // namespace backtrack::detail
