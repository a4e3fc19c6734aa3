#include "run/live_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>
#include <sstream>
#include <thread>
#include <vector>

#include "os/proc.hpp"
#include "run/processes.hpp"
#include "snapshot/request.hpp"

namespace bt::run {
namespace {

constexpr std::chrono::milliseconds start_timeout{3000};
constexpr std::chrono::milliseconds poll_interval{5};
constexpr std::string_view preloaded_runtime_name = "/libbacktrack_preload.so";

bool has_request_signal(const Status& status, const std::string& set) {
  return (status.number(set, 16) >> (snapshot::request_signal - 1) & 1) != 0;
}

/// Once the main thread has left, only the others' directories in /proc show what they share.
std::vector<std::string> task_files(pid_t pid, const std::string& name) {
  const std::filesystem::path tasks = "/proc/" + std::to_string(pid) + "/task";
  std::vector<std::string> files;
  for (const pid_t task : threads_of(pid)) files.push_back(tasks / std::to_string(task) / name);
  return files;
}

/// Nothing if they are not ours to read.
std::optional<std::string> mappings_of(pid_t pid) {
  std::string mappings;
  for (const std::string& path : task_files(pid, "maps")) {
    const posix::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && (errno == EACCES || errno == EPERM)) return std::nullopt;
    if (file && posix::read_all(file.get(), mappings) && !mappings.empty()) break;
  }
  return mappings;
}

bool maps_runtime(const std::string& mappings, std::string_view name, std::string_view permissions = {}) {
  std::istringstream lines(mappings);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(name) != std::string::npos && line.find(permissions) != std::string::npos) return true;
  }
  return false;
}

Presence presence_in(const std::string& mappings) {
  if (maps_runtime(mappings, preloaded_runtime_name)) return Presence::from_start;
  return maps_runtime(mappings, attached_runtime_name, snapshot::listening_permissions) ? Presence::attached
                                                                                        : Presence::none;
}

std::chrono::nanoseconds age_of(pid_t pid) {
  const std::optional<Activity> activity = activity_of(pid);
  return std::chrono::nanoseconds(activity ? static_cast<std::int64_t>(current_time() - activity->start_time) : 0);
}

bool is_backtrack_run(pid_t pid) {
  const snapshot::Process process = describe_process(pid);
  const std::string program = std::filesystem::path(process.executable).filename();
  return (program == "backtrack" || program == "backtrack (deleted)") && std::ranges::count(process.command, "run") > 0;
}

/// Its other children are copies of itself, and so is this one until its exec.
std::optional<pid_t> command_of(pid_t run) {
  const std::string own_words = read_proc_file(run, "cmdline");
  for (const pid_t pid : all_processes()) {
    if (Status(pid)["PPid"] != std::to_string(run)) continue;
    if (const std::string words = read_proc_file(pid, "cmdline"); words != own_words) return pid;
  }
  return std::nullopt;
}

}  // namespace

LiveProcess::LiveProcess(pid_t pid) : pid_(pid), handle_(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))) {
  const std::string number = std::to_string(pid);
  const Status status(pid);
  name_ = "process " + number + (status ? " (" + status["Name"] + ")" : "");
  if (handle_) return;
  if (const std::string leader = status["Tgid"]; !leader.empty() && leader != number) {
    throw std::runtime_error(number + " is a thread, and its process is " + leader);
  }
  if (ends_within({})) throw std::runtime_error("there is no process " + number);
}

LiveProcess LiveProcess::find(pid_t pid, std::chrono::milliseconds settled) {
  const auto start = std::chrono::steady_clock::now();
  LiveProcess process(pid);
  for (;;) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (!is_backtrack_run(process.pid())) {
      // A shell's `&` gives out the pid before its exec, so this may yet turn into `backtrack run`.
      if (process.readiness() != Readiness::foreign || std::max(waited, age_of(process.pid())) > settled)
        return process;
    } else if (const std::optional<pid_t> command = command_of(process.pid())) {
      process = LiveProcess(*command);
      continue;
    } else if (waited > start_timeout) {
      throw std::runtime_error(process.name() + " is `backtrack run`, but its command is not running");
    }
    std::this_thread::sleep_for(poll_interval);
  }
}

uid_t LiveProcess::user() const {
  uid_t real = 0;
  uid_t effective = 0;
  std::istringstream(Status(pid_)["Uid"]) >> real >> effective;
  return effective;
}

posix::Descriptor LiveProcess::network_namespace() const {
  if (os::pid_namespace() == 0) return posix::Descriptor();
  for (const std::string& path : task_files(pid_, "ns/net")) {
    if (posix::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC)); file) return file;
  }
  return posix::Descriptor();
}

Presence LiveProcess::presence() const {
  const std::optional<std::string> mappings = mappings_of(pid_);
  return mappings ? presence_in(*mappings) : Presence::unknown;
}

std::uint64_t LiveProcess::resident_bytes() const {
  std::uint64_t kibibytes = Status(pid_).number("VmRSS");
  if (const std::vector<pid_t> threads = kibibytes == 0 ? threads_of(pid_) : std::vector<pid_t>(); !threads.empty())
    kibibytes = Status(threads.back()).number("VmRSS");
  return kibibytes << 10;
}

bool LiveProcess::ends_within(std::chrono::milliseconds time) const {
  pollfd end{.fd = handle_.get(), .events = POLLIN};
  if (handle_) return ::poll(&end, 1, static_cast<int>(time.count())) > 0;
  const auto deadline = std::chrono::steady_clock::now() + time;
  for (; activity_of(pid_); std::this_thread::sleep_for(poll_interval)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
  return true;
}

LiveProcess::Readiness LiveProcess::readiness() const {
  const std::optional<std::string> mappings = mappings_of(pid_);
  const Status status(pid_);
  // Only if it has not ended yet was all of that about our process.
  if (ends_within({})) return Readiness::ended;
  if (!mappings || !status || (::geteuid() != 0 && ::geteuid() != user())) return Readiness::forbidden;
  if (mappings->empty() && status["Kthread"] != "1") return Readiness::not_listening;  // It is on its way out.
  if (presence_in(*mappings) == Presence::none) return Readiness::foreign;
  if (status["State"].starts_with('T')) return Readiness::stopped;
  const bool listens = status["SigCgt"].empty()
                           ? maps_runtime(*mappings, preloaded_runtime_name, snapshot::listening_permissions)
                           : has_request_signal(status, "SigCgt");
  return listens ? Readiness::ready : Readiness::not_listening;
}

void LiveProcess::await_readiness() const {
  for (const auto start = std::chrono::steady_clock::now();; std::this_thread::sleep_for(poll_interval)) {
    const auto waited = std::chrono::steady_clock::now() - start;
    switch (readiness()) {
      case Readiness::ready:
        return;
      case Readiness::ended:
        throw ProcessEnded(name_ + " has ended");
      case Readiness::forbidden:
        throw std::runtime_error(name_ + " is another user's, or has changed its privileges: ask as root");
      case Readiness::stopped:
        throw std::runtime_error(name_ + " is stopped: continue it first");
      case Readiness::foreign:
        if (waited < exec_timeout) break;
        throw std::runtime_error(name_ + " is not under backtrack: `backtrack attach " + std::to_string(pid_) +
                                 "` tracks it from now on, or start it with `backtrack run`");
      case Readiness::not_listening:
        if (waited < start_timeout) break;
        throw std::runtime_error(name_ + " takes no requests: it does not catch signal 33, as in a strict sandbox");
    }
  }
}

void LiveProcess::request(std::uint32_t token, bool to_any_thread) const {
  const Status status(pid_);
  const bool to_main_thread = !to_any_thread && !status["State"].starts_with('Z');
  if (has_request_signal(status, "ShdPnd") || (to_main_thread && has_request_signal(status, "SigPnd"))) return;
  if (ends_within({})) throw ProcessEnded(name_ + " has ended");  // Its pid may be another's by now.

  siginfo_t info{};
  info.si_signo = snapshot::request_signal;
  info.si_code = SI_QUEUE;
  info.si_pid = ::getpid();
  info.si_uid = ::getuid();
  info.si_value.sival_int = static_cast<int>(token);
  if (const std::optional<os::Sighting> seen = to_main_thread ? look_for_first_argument(pid_) : std::nullopt)
    seen->put_in(info);
  // A signal to the whole process can wake one thread from epoll_wait and be taken by another, and then nobody resumes
  // that call.
  const long result = to_main_thread ? ::syscall(SYS_rt_tgsigqueueinfo, pid_, pid_, info.si_signo, &info)
                                     : ::syscall(SYS_rt_sigqueueinfo, pid_, info.si_signo, &info);
  if (result == 0 || errno == EAGAIN) return;
  if (errno == ESRCH) throw ProcessEnded(name_ + " has ended");
  posix::throw_errno("cannot signal " + name_);
}

}  // namespace bt::run
