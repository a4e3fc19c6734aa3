#pragma once

#include <sys/types.h>

#include <cstdint>

#include "os/file.hpp"
#include "os/system_call.hpp"
#include "runtime/environment.hpp"
#include "snapshot/vocabulary.hpp"

namespace bt::runtime {

/// Where exec is to find a program.
struct Target {
  enum class Lookup : std::uint8_t { direct, in_path };

  const char* path;
  Lookup lookup = Lookup::direct;
  int directory = AT_FDCWD;  ///< With an empty path, the program itself.
};

/// A program that is about to be started. It holds no memory, since a child of vfork never comes back to free any.
class NewProgram {
 public:
  NewProgram(const Target& target, char* const* arguments, char* const* environment);

  /// `run(environment)` makes the exec, and returns only if that fails.
  auto execute(auto&& run) const {
    announce_exec();
    const auto result = environment_.with(run);
    announce_failure();
    return result;
  }

  /// `run(pid, environment)` is posix_spawn.
  int spawn(pid_t* pid, auto&& run) const {
    const os::Nanoseconds time = os::now(CLOCK_REALTIME);
    pid_t child = 0;
    const int error = environment_.with([&](char* const* environment) { return run(&child, environment); });
    if (error == 0 && child > 0) announce(snapshot::Event::spawned, child, time);
    if (error == 0 && pid != nullptr) *pid = child;
    return error;
  }

 private:
  bool inspect();
  void announce_exec() const;
  void announce_failure() const;
  void announce(snapshot::Event event, pid_t child = 0, os::Nanoseconds time = 0) const;

  Target target_;
  char* const* arguments_;
  bool exists_ = false;
  bool can_load_;
  ChildEnvironment environment_;
};

}  // namespace bt::runtime
