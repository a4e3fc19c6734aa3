// What /proc says of other processes.
#pragma once

#include <sys/types.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/sighting.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::run {

/// A file of /proc/PID. Empty if the process has gone, or is not ours to look at.
std::string read_proc_file(pid_t pid, const std::string& name);

/// /proc/PID/status, at one moment.
class Status {
 public:
  explicit Status(pid_t pid) : text_('\n' + read_proc_file(pid, "status")) {}

  explicit operator bool() const { return text_.size() > 1; }
  /// Of the one thread, where `activity_of` is of its process.
  bool is_alive() const { return (*this)["State"].find_first_not_of("ZX") == 0; }
  /// What follows `key:`, or nothing.
  std::string operator[](const std::string& key) const;
  std::uint64_t number(const std::string& key, int base = 10) const;

 private:
  std::string text_;
};

std::vector<pid_t> all_processes();
/// The main one comes first, even if it has left.
std::vector<pid_t> threads_of(pid_t pid);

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

/// The call in which a thread sleeps, on a processor where waking it is going to lose that call's first argument.
std::optional<os::Sighting> look_for_first_argument(pid_t thread);

}  // namespace bt::run
