// Real processes for tests:  run({.arguments = {backtrack_path(), "report", "-"}, .input = bytes})
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace bt::test {

struct Command {
  std::vector<std::string> arguments;  ///< The first is the program, which is looked for in PATH.
  /// Changes to the test's own environment: `NAME=value` sets, and `NAME` unsets. DEBUGINFOD_URLS, NO_COLOR,
  /// LSAN_OPTIONS and BACKTRACK_OPTIONS are unset first.
  std::vector<std::string> environment;
  std::filesystem::path directory;  ///< The test's own, if empty.
  std::string input;
  std::chrono::seconds timeout{60};
  std::filesystem::path terminal;  ///< If given, its controlling terminal and all three standard descriptors.
};

struct Outcome {
  int status = 0;  ///< As a shell has it: the exit code, or 128 + the signal.
  int signal = 0;  ///< The signal that ended it, or 0.
  std::string out;
  std::string err;
};

/// A process that runs in a session of its own, with default signals and only the three standard descriptors.
/// The destructor kills whatever is left of its process group.
class Child {
 public:
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  /// What it has written so far.
  std::string out() const;
  std::string err() const;
  /// Waits for the process, and not for its children. Throws if the timeout passes first.
  Outcome wait();

 private:
  std::string name_;
  std::chrono::seconds timeout_;
  int out_;
  int err_;
  pid_t pid_;
};

/// Runs a command to its end. One that cannot be started has status 127.
Outcome run(const Command& command);

/// Polls until `condition` holds, and returns false if it never does.
[[nodiscard]] bool eventually(const std::function<bool()>& condition,
                              std::chrono::seconds timeout = std::chrono::seconds{30});

/// How many times longer than usual a test waits before it gives up: $SLOWDOWN, which an emulated machine sets.
int slowdown();

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace bt::test
