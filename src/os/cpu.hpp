// All that is particular to the processor stands in one folder, behind this header. The folders have the same files,
// with the same names in them. Those of x86_64/ say what each is for, and the others only what differs.
#pragma once

#if defined(__x86_64__)
#include "os/x86_64/cpu.hpp"
#include "os/x86_64/frames.hpp"
#include "os/x86_64/signal_frame.hpp"
#include "os/x86_64/traced.hpp"
#elif defined(__aarch64__)
#include "os/aarch64/cpu.hpp"
#include "os/aarch64/frames.hpp"
#include "os/aarch64/signal_frame.hpp"
#include "os/aarch64/traced.hpp"
#else
#error "backtrack runs on x86-64 and arm64 only"
#endif

extern "C" {
void bt_call_on_stack(void* argument, void (*function)(void*), bt::os::Address top);
void bt_return_from_signal();
long bt_clone(unsigned long flags, bt::os::Address top, int (*function)(void*), void* argument);
}

namespace bt::os::cpu {

/// Runs `work()` with the stack pointer at `top`.
template <class Work>
void call_on_stack(Address top, Work work) {
  bt_call_on_stack(&work, [](void* erased) { (*static_cast<Work*>(erased))(); }, top);
}

}  // namespace bt::os::cpu
