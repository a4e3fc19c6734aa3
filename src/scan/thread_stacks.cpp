#include "scan/thread_stacks.hpp"

#include "os/cpu.hpp"
#include "os/page_size.hpp"

namespace bt::scan {

os::Range ThreadStacks::add(ThreadStack stack) {
  const os::Lock lock(mutex_);
  // glibc reuses the stacks that ended last.
  for (std::uint32_t i = stacks_.size(); i-- > 0;) {
    if (stacks_[i].thread_pointer != stack.thread_pointer) continue;
    stack.signal_stack = stacks_[i].signal_stack;
    stacks_[i] = stack;
    return stack.signal_stack;
  }
  if (const void* memory = signal_stacks_.allocate(signal_stack_size, os::page_size(), os::Arena::Use::sparse)) {
    stack.signal_stack = os::Range::of(memory, signal_stack_size);
  }
  stacks_.add(stack, arena_);
  return stack.signal_stack;
}

}  // namespace bt::scan
