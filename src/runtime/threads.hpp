// Each thread tells us where its stack is, so that a scan can leave the dead parts out. Each also gets a signal stack
// that the program does not see, on which our handlers run even when its own stack is tiny or has overflowed.
#pragma once

#include <csignal>
#include <span>

#include "os/cpu.hpp"
#include "os/glibc/threads.hpp"
#include "scan/thread.hpp"
#include "track/site_table.hpp"

namespace bt::runtime {

void note_main_thread();
/// For threads whose start was not seen.
void note_stopped_threads(std::span<const scan::Thread> threads);

/// What a new thread is to do. Until it runs, this may hold the only pointer to its argument.
class ThreadStart {
 public:
  using Routine = void* (*)(void*);

  /// Null if there is no room.
  static ThreadStart* prepare(Routine routine, void* argument, const pthread_attr_t* attributes,
                              const os::cpu::Caller& caller);
  /// The routine to start the thread with. It discards its argument, which is a ThreadStart.
  static void* run(void* erased);
  void discard();

 private:
  os::Range root() const { return os::Range::of(&argument_, sizeof argument_); }
  void note_own_stack(os::Address frames_end) const;

  Routine routine_;
  void* argument_;
  track::SiteId site_;
  bool seems_to_block_faults_;
  os::glibc::StackRequest stack_;
};

/// Gives the calling thread our signal stack, unless it has one.
void use_own_signal_stack();
bool is_own_signal_stack(const stack_t& stack);

}  // namespace bt::runtime
