#include "run/supervisor.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <vector>

#include "posix/descriptor.hpp"
#include "run/processes.hpp"

namespace bt::run {
namespace {

sigset_t all_signals() {
  sigset_t set;
  ::sigfillset(&set);
  return set;
}

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  return set;
}

std::optional<siginfo_t> take_pending(const sigset_t& signals) {
  siginfo_t signal{};
  const timespec no_wait{};
  return ::sigtimedwait(&signals, &signal, &no_wait) > 0 ? std::optional(signal) : std::nullopt;
}

/// Sends ourselves a signal that is blocked, and lets it take effect.
void suffer(int signal) {
  const sigset_t only = signal_set({signal});
  ::raise(signal);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::sigprocmask(SIG_BLOCK, &only, nullptr);
}

bool leads_session() { return ::getsid(0) == ::getpid(); }

/// Whether the terminal sent it to our whole process group. A hang-up goes to the session's leader alone.
bool from_terminal(const siginfo_t& signal) {
  const sigset_t keys = signal_set({SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH});
  if (signal.si_code != SI_KERNEL) return false;
  return ::sigismember(&keys, signal.si_signo) == 1 || (signal.si_signo == SIGHUP && !leads_session());
}

bool is_stopped(pid_t pid) {
  const std::optional<Activity> activity = activity_of(pid);
  return activity && activity->state == Activity::State::stopped;
}

/// Forks a child that SIGKILL reaches through us, though it cannot be passed on.
pid_t fork_dependant() {
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child == 0 && ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() != parent) ::raise(SIGKILL);
  return child;
}

/// A stopped process cannot notice that somebody continued or killed its child, so another one looks out for that.
pid_t start_waker(pid_t command) {
  const pid_t waker = fork_dependant();
  if (waker != 0) return waker;
  ::setpgid(0, 0);
  for (;;) {
    ::usleep(100'000);
    if (!is_stopped(command)) ::kill(::getppid(), SIGCONT);
  }
}

std::vector<char*> c_strings(std::span<const std::string> strings) {
  std::vector<char*> pointers;
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// When the command closes a pipe, the other end must see that. All that we opened ourselves is close-on-exec.
void release_inherited_descriptors() {
  const posix::Descriptor null(::open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO}) ::dup3(null.get(), standard, O_CLOEXEC);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    if (descriptor > STDERR_FILENO && ::fcntl(descriptor, F_GETFD) == 0) ::close(descriptor);
  }
}

}  // namespace

Supervisor::Supervisor() {
  const sigset_t all = all_signals();
  ::sigprocmask(SIG_BLOCK, &all, &inherited_mask_);
  // If SIGCHLD were ignored, the kernel would throw the command's status away.
  const struct sigaction standard{};
  ::sigaction(SIGCHLD, &standard, &inherited_sigchld_);
}

Supervisor::~Supervisor() {
  const sigset_t quitting = signal_set({SIGINT, SIGQUIT, SIGTERM, SIGTSTP});
  while (take_pending(quitting)) continue;
  ::sigprocmask(SIG_UNBLOCK, &quitting, nullptr);
}

Ending Supervisor::run(std::span<const std::string> command, std::span<const std::string> environment) {
  start(command, environment);
  release_inherited_descriptors();

  const sigset_t all = all_signals();
  for (;;) {
    siginfo_t signal{};
    if (::sigwaitinfo(&all, &signal) < 0) continue;
    if (signal.si_signo != SIGCHLD) {
      pass_on(signal);
    } else if (const std::optional<Ending> ending = follow_command()) {
      return *ending;
    }
  }
}

void Supervisor::start(std::span<const std::string> command, std::span<const std::string> environment) {
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(environment);
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) posix::throw_errno("cannot make a pipe");
  const posix::Descriptor failure_in(pipe[0]);
  posix::Descriptor failure_out(pipe[1]);

  command_ = fork_dependant();
  if (command_ < 0) posix::throw_errno("cannot start a process");
  if (command_ == 0) {
    ::sigaction(SIGCHLD, &inherited_sigchld_, nullptr);
    ::sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    ::execvpe(arguments[0], arguments.data(), variables.data());
    const int cause = errno;
    ::_exit(::write(failure_out.get(), &cause, sizeof cause) > 0 ? 127 : 126);
  }

  failure_out = posix::Descriptor();
  if (int cause = 0; ::read(failure_in.get(), &cause, sizeof cause) > 0) {
    ::waitpid(command_, nullptr, 0);
    throw StartError(cause, std::generic_category(), "cannot run '" + command.front() + "'");
  }
}

std::optional<Ending> Supervisor::follow_command() {
  for (int status = 0; ::waitpid(command_, &status, WNOHANG | WUNTRACED) == command_;) {
    if (WIFEXITED(status)) return Ending{.pid = command_, .exit_code = WEXITSTATUS(status)};
    if (WIFSIGNALED(status)) {
      return Ending{
          .pid = command_, .signal = WTERMSIG(status), .by_ctrl_c = saw_ctrl_c_ && WTERMSIG(status) == SIGINT};
    }
    stop_with_command(WSTOPSIG(status));
  }
  return std::nullopt;
}

void Supervisor::pass_on(const siginfo_t& signal) {
  // It meant its parent, or it signalled the whole group and so itself.
  if (signal.si_code <= SI_USER && signal.si_pid == command_) return;

  if (from_terminal(signal)) {
    saw_ctrl_c_ |= signal.si_signo == SIGINT;
    // A command that left our group, as `timeout` does, would have led the foreground group without us.
    if (const pid_t group = ::getpgid(command_); group > 0 && group != ::getpgrp()) ::kill(-group, signal.si_signo);
  } else if (signal.si_code == SI_QUEUE) {
    ::sigqueue(command_, signal.si_signo, signal.si_value);
  } else {
    ::kill(command_, signal.si_signo);
  }
}

void Supervisor::stop_with_command(int signal) const {
  const posix::Descriptor terminal(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const pid_t group = ::getpgid(command_);
  const bool had_terminal = ::tcgetpgrp(terminal.get()) == group;

  const pid_t waker = start_waker(command_);
  suffer(signal);
  if (waker > 0 && ::kill(waker, SIGKILL) == 0) ::waitpid(waker, nullptr, 0);

  // A shell's `fg` gives the terminal to our group and continues it. A command in a group of its own gets neither.
  if (had_terminal && ::tcgetpgrp(terminal.get()) == ::getpgrp()) ::tcsetpgrp(terminal.get(), group);
  const std::optional<siginfo_t> continued = take_pending(signal_set({SIGCONT}));
  if (continued && continued->si_pid != waker && is_stopped(command_)) {
    ::kill(group == ::getpgrp() ? command_ : -group, SIGCONT);
  }
}

void repeat_ctrl_c() {
  if (!leads_session()) suffer(SIGINT);
}

void die_of(int signal) {
  ::prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  suffer(signal);
}

}  // namespace bt::run
