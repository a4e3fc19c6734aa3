// What /proc says of other processes.
#pragma once

#include <sys/types.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/snapshot.hpp"

namespace bt::run {

/// A file of /proc/PID. Empty if the process has gone, or is not ours to look at.
std::string read_proc_file(pid_t pid, const std::string& name);

/// A process as it knows itself.
struct Identity {
  std::uint64_t pid_namespace = 0;  ///< 0 for our own.
  std::uint32_t pid = 0;

  friend auto operator<=>(const Identity&, const Identity&) = default;
};

Identity identity_of(const snapshot::Process& process);
Identity identity_of(pid_t pid);

struct Activity {
  enum class State : std::uint8_t { busy, asleep, stopped };

  State state = State::busy;
  std::uint64_t start_time = 0;  ///< Nanoseconds since the Unix epoch, to within a clock tick.
};

/// Nothing, if there is no such process or it is a zombie.
std::optional<Activity> activity_of(pid_t pid);

/// The processes, of anybody, whose pids were given out after ours. A run that uses up all pids loses the older ones.
std::vector<pid_t> younger_processes();

/// Whether the process started with this `NAME=value` in its environment.
bool has_in_environment(pid_t pid, std::string_view entry);

/// A process's executable and command line.
snapshot::Process describe_process(pid_t pid);

/// Nanoseconds since the Unix epoch.
std::uint64_t current_time();

}  // namespace bt::run
