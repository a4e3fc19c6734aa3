// Short-lived threads and processes that share our memory, and that the program never hears of.
#pragma once

#include <sched.h>

#include <cerrno>

#include "os/cpu.hpp"
#include "os/pages.hpp"

namespace bt::os {

long call_clone(unsigned long flags, Address stack_top, int (*function)(void*), void* argument);

/// Runs `work()` in a clone with a stack of its own, and returns when that has ended or made an exec. The clone's exit
/// status is what `work` returns. The caller has all signals blocked. Returns the clone's id, or minus an error number.
template <class Work>
long run_in_clone(unsigned long flags, Work work) {
  constexpr std::size_t stack_size = 128 << 10;
  void* const stack = map_pages(stack_size);
  if (stack == nullptr) return -ENOMEM;
  const long id = call_clone(
      flags | CLONE_VM | CLONE_VFORK, address_of(stack) + stack_size,
      [](void* erased) -> int { return (*static_cast<Work*>(erased))(); }, &work);
  unmap_pages(stack);
  return id;
}

/// Whether two more files can be opened.
bool has_spare_descriptors();
/// For a thread with its own copy of the descriptor table.
void close_some_descriptors();

/// Runs `work()` where it can open a few files, even if the program has used up its descriptors: in that case, on a
/// thread with a table of its own, where closing some harms nobody.
void with_spare_descriptors(auto&& work) {
  const auto in_thread = [&] {
    close_some_descriptors();
    work();
    return 0;
  };
  if (has_spare_descriptors() || run_in_clone(CLONE_THREAD | CLONE_SIGHAND | CLONE_FS, in_thread) < 0) work();
}

}  // namespace bt::os
