// Runs the command as a child, and stands in for it toward whoever started us.
//
// The command stays in our process group, so that pipelines and the terminal treat it as they would without us. What
// is sent to our pid alone is passed on, and when the command stops we stop too, so that a shell sees its job stop.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <system_error>

namespace bt::run {

/// The command could not be executed.
struct StartError : std::system_error {
  using std::system_error::system_error;
};

struct Ending {
  pid_t pid = 0;
  std::optional<std::uint32_t> exit_code;
  std::optional<std::uint32_t> signal;
  bool by_ctrl_c = false;

  /// As a shell has it.
  int status() const { return static_cast<int>(signal ? 128 + *signal : exit_code.value_or(0)); }
};

/// While it lives, no signal can end this process, so that what is made after it is always cleaned up.
class Supervisor {
 public:
  Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  /// Drops the signals that came too late for the command, and lets only those through again that ask us to quit.
  ~Supervisor();

  /// Runs the command to its end, with the signal mask, dispositions and descriptors that this process inherited.
  /// Our own copies of those descriptors, but for standard error, are closed. Throws StartError or std::system_error.
  Ending run(std::span<const std::string> command, std::span<const std::string> environment);

 private:
  void start(std::span<const std::string> command, std::span<const std::string> environment);
  std::optional<Ending> follow_command();
  void pass_on(const siginfo_t& signal);
  void stop_with_command(int signal) const;

  sigset_t inherited_mask_{};
  struct sigaction inherited_sigchld_{};
  pid_t command_ = 0;
  bool saw_ctrl_c_ = false;
};

/// Ends this process by SIGINT, if a shell may be waiting to see that: it leaves a loop or a script at Ctrl-C only when
/// its child died of the signal. The status that the shell shows is 130 either way.
void repeat_ctrl_c();

/// Ends this process by `signal`, with no core dump.
void die_of(int signal);

}  // namespace bt::run
