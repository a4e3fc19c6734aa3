// glibc's threads. Seen on 2.36 to 2.43:
//
// - A thread's control block has a pointer into itself, to its first keys, and holds the thread's result until it is
// joined.
// - glibc keeps the stack of an ended thread for the next, with its control block in the same place.
// - It takes its reserved signal as it starts its first thread, and calls calloc just after that.
#pragma once

#include <pthread.h>

#include <optional>

#include "os/range_set.hpp"

namespace bt::os::glibc {

/// glibc keeps this signal for setuid, and so leaves it out of every mask that a program sets through it. Its own
/// signals come from tgkill, and its handler ignores all others. Checked as Assumption::signal_reservation.
inline constexpr int reserved_signal = 33;
bool reserves_signal();

/// That of pthread_cancel.
inline constexpr int cancellation_signal = 32;

/// Values for the first so many thread-specific keys lie in the control block. Later ones need a calloc.
inline constexpr std::size_t keys_in_control_block = 32;

/// Reads the descriptions that glibc exports for debuggers. To be called at the start, before the others here.
void learn_thread_layout();

Range control_block_of(Address thread_pointer);

/// A thread's static thread-local storage, with its control block. The main thread's lies apart from its stack, and any
/// other's just above.
Range storage_of_thread(Address thread_pointer);

/// Where the calling thread's ends.
Address storage_end();

/// The stack that a thread is to get.
class StackRequest {
 public:
  explicit StackRequest(const pthread_attr_t* attributes);

  /// Otherwise it is the program's own memory.
  bool is_mapped_by_glibc() const { return given_bottom_ == 0; }
  /// For the new thread to call. Its stack may reach lower.
  Address bottom() const;

 private:
  Address given_bottom_;
  std::size_t size_ = 0;
};

/// Whether the control block of an ended thread is still there. Under a FaultGuard.
bool has_control_block(Address thread_pointer);

/// The thread pointers of the threads on stacks of glibc's own that are running, or have ended and may yet be joined.
/// Nothing if the list is not to be found: Assumption::thread_list. With other threads stopped, and under a FaultGuard.
std::optional<RangeSet> unjoined_threads();
/// The same in stacks that the program gave.
std::optional<RangeSet> unjoined_threads_on_given_stacks();

}  // namespace bt::os::glibc
