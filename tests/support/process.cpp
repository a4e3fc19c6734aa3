#include "support/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "support/files.hpp"

namespace bt::test {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

// Unlike a pipe, a file never fills up, and nobody waits for a grandchild to close it.
int memory_file(std::string_view contents = {}) {
  const int descriptor = checked(::memfd_create("test", MFD_CLOEXEC), "memfd_create");
  write_file(path_of(descriptor), contents);
  checked(::fcntl(descriptor, F_SETFL, O_APPEND), "fcntl");
  return descriptor;
}

void change_environment(const std::vector<std::string>& changes) {
  for (const char* name : {"DEBUGINFOD_URLS", "NO_COLOR", "BACKTRACK_OPTIONS", "LSAN_OPTIONS"}) ::unsetenv(name);
  for (const std::string& change : changes) {
    if (contains(change, "=")) {
      ::putenv(const_cast<char*>(change.c_str()));
    } else {
      ::unsetenv(change.c_str());
    }
  }
}

void reset_signals() {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

pid_t start(const Command& command, int out, int err) {
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& argument : command.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);

  const int in = memory_file(command.input);
  if (const pid_t pid = checked(::fork(), "fork"); pid != 0) {
    ::close(in);
    return pid;
  }
  ::setsid();
  const int terminal = command.terminal.empty() ? -1 : ::open(command.terminal.c_str(), O_RDWR);
  ::dup2(terminal >= 0 ? terminal : in, STDIN_FILENO);
  ::dup2(terminal >= 0 ? terminal : out, STDOUT_FILENO);
  ::dup2(terminal >= 0 ? terminal : err, STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  reset_signals();
  change_environment(command.environment);
  if (command.directory.empty() || ::chdir(command.directory.c_str()) == 0) ::execvp(arguments[0], arguments.data());
  std::perror(arguments[0]);
  ::_exit(127);
}

}  // namespace

Child::Child(const Command& command)
    : name_(command.arguments.at(0)),
      timeout_(command.timeout),
      out_(memory_file()),
      err_(memory_file()),
      pid_(start(command, out_, err_)) {}

Child::~Child() {
  ::kill(pid_, SIGKILL);  // It may not have made its group yet.
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
  ::close(out_);
  ::close(err_);
}

std::string Child::out() const { return read_file(path_of(out_)); }
std::string Child::err() const { return read_file(path_of(err_)); }

Outcome Child::wait() {
  siginfo_t end{};
  const auto has_ended = [&] {
    // WNOWAIT keeps the pid from being reused until the destructor has killed its group.
    checked(::waitid(P_PID, static_cast<id_t>(pid_), &end, WEXITED | WNOHANG | WNOWAIT), "waitid");
    return end.si_pid != 0;
  };
  if (!eventually(has_ended, timeout_)) throw std::runtime_error(name_ + " timed out. It said:\n" + out() + err());
  const int signal = end.si_code == CLD_EXITED ? 0 : end.si_status;
  return {.status = signal != 0 ? 128 + signal : end.si_status, .signal = signal, .out = out(), .err = err()};
}

Outcome run(const Command& command) { return Child(command).wait(); }

int slowdown() {
  const char* const factor = std::getenv("SLOWDOWN");
  return factor != nullptr ? std::stoi(factor) : 1;
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout * slowdown();
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    ::usleep(2000);
  }
  return true;
}

}  // namespace bt::test
