// Somebody else's running process, and whether it is safe to ask it for a snapshot.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "posix/descriptor.hpp"

namespace bt::run {

/// The process ended before it could answer.
struct ProcessEnded : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Whether backtrack's runtime is at work in a process. It is `unknown` if that is not ours to see.
enum class Presence : std::uint8_t { unknown, none, from_start, attached };

/// How /proc's maps names the runtime that `attach` has loaded.
inline constexpr std::string_view attached_runtime_name = "/memfd:libbacktrack_preload.so";

/// It is held by a pidfd, so another process that gets its pid later is never taken for it. Where there are none, as in
/// gVisor, it goes by its pid.
class LiveProcess {
 public:
  /// Between its exec and its first instruction, a program that is under backtrack does not look it.
  static constexpr std::chrono::milliseconds exec_timeout{500};

  /// The process with this pid, or its command if that is `backtrack run`. Throws if there is none.
  /// One that is not under backtrack may be on its way there, until it is `settled` old.
  static LiveProcess find(pid_t pid, std::chrono::milliseconds settled = exec_timeout);

  pid_t pid() const { return pid_; }
  /// Becomes readable when the process ends, unless it is -1.
  int descriptor() const { return handle_.get(); }
  /// `process 4711 (redis-server)`.
  const std::string& name() const { return name_; }
  uid_t user() const;
  /// None if it has ended, or if /proc does not tell namespaces apart.
  posix::Descriptor network_namespace() const;

  Presence presence() const;
  std::uint64_t resident_bytes() const;

  bool ends_within(std::chrono::milliseconds time) const;

  /// Returns once /proc shows that the process will take a request. One that is starting or making an exec is given a
  /// moment. Otherwise this throws, with the reason.
  void await_readiness() const;
  /// Sends a request, unless an earlier one is still pending. Call `await_readiness` first: the signal kills a process
  /// that does not catch it. The main thread is asked, if it is there, unless `to_any_thread` is set.
  void request(std::uint32_t token, bool to_any_thread) const;

 private:
  explicit LiveProcess(pid_t pid);

  enum class Readiness : std::uint8_t { ready, ended, forbidden, foreign, stopped, not_listening };
  Readiness readiness() const;

  pid_t pid_;
  posix::Descriptor handle_;
  std::string name_;
};

}  // namespace bt::run
