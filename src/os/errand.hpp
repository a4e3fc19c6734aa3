// An errand: what `backtrack attach` has a thread of another process do.
//
// The attacher stops a thread, lays its registers on its stack, and points it at a short piece of code. That is one
// change, and from then on the code needs nobody to bring the thread back, so the attacher may die at any moment:
//
// 1. It blocks every signal, and makes a memfd. Here the attacher stops it once more, fills that file with the runtime
//    and a mailbox, and says where the mailbox is. An errand that is not told goes straight to step 5.
// 2. It maps the mailbox, moves to the stack in it, and sets errno, dlerror's state and the vector registers aside.
// 3. It takes the loader's lock, or gives up: waiting could be for a constructor that wants a lock of this thread's.
// 4. It loads the runtime from the file, unless that is there already, calls its entry point, and leaves the answer.
// 5. It puts everything back, and goes on with the system call that was interrupted. It makes no sigreturn on its way
//    to a sleep, whose deadline the kernel would then forget.
//
// errand.S, in the processor's folder, is that code. errand_layout.h has these layouts for it.
#pragma once

#include <linux/filter.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "os/cpu.hpp"
#include "os/signals.hpp"

extern "C" const char bt_errand[], bt_errand_has_file[], bt_errand_leave[], bt_errand_end[];

namespace bt::os::errand {

/// It lies on the thread's own stack.
struct Frame {
  std::uint64_t mailbox_offset = 0;
  SignalSet mask = 0;  ///< The thread's own.
  /// What a signal handler would make of the system call that the thread is to repeat.
  enum class Call : std::uint64_t { none, restarted_if_asked, always_fails } call = Call::none;
  /// A copy of `bt_errand_leave`, where signals come in again. The runtime's own has unwind tables, which a handler
  /// needs to cancel the thread or to throw.
  Address leave = 0;
  cpu::SavedRegisters registers{};
};

enum class Order : std::uint32_t { attach, detach };

enum class Progress : std::uint32_t { under_way, answered, loader_is_busy };

/// A runtime stays in a process for good, and may meet a later command. So what comes first here never changes.
inline constexpr std::uint32_t version = 1;

struct Mailbox {
  std::uint32_t version;
  Order order;
  Progress progress;
  std::uint32_t features;  ///< Of the processor.
  Address errno_location;
  Address dlerror_state;  ///< As a distance from errno.
  Address dlopen;
  Address dlerror;
  Address bias;   ///< Of the runtime, or 0 if it is to be loaded.
  Address entry;  ///< As in its ELF header. It is an `Entry`.
  Address loader_lock;
  Address try_lock;
  Address unlock;
  std::array<char, 40> path;
  std::array<char, 896> answer;  ///< Empty for success.

  /// The process's seccomp filters, one after the other. Their sizes end with a zero.
  std::array<std::uint16_t, 512> filter_sizes;
  std::array<sock_filter, 32512> filters;
  std::array<std::byte, 256 << 10> stack;
};
static_assert(offsetof(Mailbox, path) == 88 && offsetof(Mailbox, answer) == 128 && sizeof(Mailbox) == 512 << 10);

/// Returns the answer, which is null for success.
using Entry = const char*(const Mailbox& mailbox, Frame& frame);

/// The answer which asks for another try.
inline constexpr std::string_view busy = "a snapshot or the dynamic loader was at work";

/// The descriptor's number follows. The loader knows a library by the name that it was opened with, so this is spelt
/// as no program would spell a file of its own.
inline constexpr std::string_view path_prefix = "/proc/thread-self/fd/../fd/";

}  // namespace bt::os::errand
