// What /proc says about this process. Paths go through thread-self, since `self` is empty once the main thread has
// left.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "os/cpu.hpp"
#include "os/file.hpp"
#include "os/signals.hpp"
#include "os/vector.hpp"

namespace bt::os {

/// `path` is relative to /proc.
File open_in_proc(std::string_view path, int flags = O_RDONLY);
Text read_link_in_proc(std::string_view path);

/// Keeps /proc within reach of a process that is about to change its root.
void hold_proc();
/// Closes every descriptor but the one that `hold_proc` keeps.
void close_all_but_proc();

/// The inode number of this process's pid namespace, or 0 if it cannot be told, as in gVisor.
std::uint64_t pid_namespace();

using ThreadName = std::array<char, 16>;
ThreadName own_thread_name();

/// A thread's number in /proc, which is not its own id if /proc belongs to an outer pid namespace.
enum class Task : int {};

/// Empty if they cannot be listed.
Vector<Task> list_tasks();

/// The names that are numbers, in a folder of /proc. It is closed again by the time that this returns.
Vector<int> list_numbers(std::string_view folder);

/// In bytes. gVisor tells only the first.
struct ResidentSizes {
  std::size_t now = 0;
  std::size_t peak = 0;
  std::size_t of_files = 0;
  std::size_t shared = 0;  ///< Shared memory that no file on a disk is behind.
};
ResidentSizes read_resident_sizes();

struct TaskStatus {
  ThreadName name{};
  char state = 0;  ///< R running, S or D asleep, Z ended, and so on.
  int thread_id = 0;
  SignalSet blocked = 0;
  std::uint64_t sleeps = 0;
  std::uint64_t context_switches = 0;  ///< With the sleeps.
};

/// Nothing if the thread is gone.
std::optional<TaskStatus> read_task_status(Task task);

/// The system call in which a thread sleeps.
struct SleepingCall {
  long number = 0;
  cpu::SystemCallArguments arguments{};
  Address sp = 0;
  Address pc = 0;
};

std::optional<SleepingCall> read_sleeping_call(Task task);
/// From the text of any thread's file `syscall`.
std::optional<SleepingCall> parse_sleeping_call(std::string_view text);

}  // namespace bt::os
