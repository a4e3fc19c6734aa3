#pragma once

#include <cstddef>

#include "os/arena.hpp"
#include "os/mutex.hpp"
#include "os/range.hpp"
#include "os/stable_list.hpp"

namespace bt::scan {

/// The memory of one thread, from the bottom up: its frames, and then its thread-local storage and control block.
struct ThreadStack {
  os::Range frames;
  os::Range storage;  ///< With the control block.
  os::Address thread_pointer = 0;
  int thread_id = 0;
  /// glibc mapped it, and keeps it for reuse when the thread has ended. Otherwise it is the program's memory.
  bool from_glibc = false;
  /// For our own handlers. It is passed on with the control block, and so needs no freeing.
  os::Range signal_stack;
  /// What the thread was started with. It counts as held for as long as the thread lives.
  os::Address argument = 0;
};

/// Where threads' stacks are or were, which /proc does not tell. A thread that is not here has all its memory scanned.
class ThreadStacks {
 public:
  static constexpr std::size_t signal_stack_size = 128 << 10;

  constexpr ThreadStacks() = default;

  /// Notes the calling thread, in place of any earlier one with the same control block, and returns its signal stack.
  /// That is empty if there is no room.
  os::Range add(ThreadStack stack);

  /// Takes no lock.
  void for_each(auto&& visit) const { stacks_.for_each(visit); }

 private:
  os::Mutex mutex_;
  os::Arena arena_;
  os::Arena signal_stacks_;
  os::StableList<ThreadStack> stacks_;
};

}  // namespace bt::scan
