#include "run/processes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>

#include "os/proc.hpp"
#include "os/system_call.hpp"
#include "posix/descriptor.hpp"

namespace bt::run {
namespace {

std::string proc_path(pid_t pid, const char* name) { return "/proc/" + std::to_string(pid) + '/' + name; }

/// Empty if the process has gone, or is not ours to look at.
std::string read_proc(const std::string& path) {
  const posix::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  return file && posix::read_all(file.get(), text) ? text : std::string();
}

std::vector<std::string> split_at(char separator, const std::string& text) {
  std::vector<std::string> fields;
  std::istringstream stream(text);
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

std::uint64_t to_number(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 10); }

std::vector<pid_t> numbers_in(const std::string& directory) {
  std::vector<pid_t> numbers;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(directory, failure); !failure && entry != end(entry);
       entry.increment(failure)) {
    if (const std::uint64_t number = to_number(entry->path().filename())) numbers.push_back(static_cast<pid_t>(number));
  }
  return numbers;
}

std::uint64_t namespace_at(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::uint64_t zero_if_ours(std::uint64_t pid_namespace) {
  static const std::uint64_t ours = os::pid_namespace();
  return pid_namespace == ours || ours == 0 ? 0 : pid_namespace;
}

}  // namespace

std::string read_proc_file(pid_t pid, const std::string& name) { return read_proc(proc_path(pid, name.c_str())); }

std::string Status::operator[](const std::string& key) const {
  const std::size_t line = text_.find('\n' + key + ":\t");
  if (line == std::string::npos) return {};
  const std::size_t start = line + key.size() + 3;
  return text_.substr(start, text_.find('\n', start) - start);
}

std::uint64_t Status::number(const std::string& key, int base) const {
  return std::strtoull((*this)[key].c_str(), nullptr, base);
}

std::vector<pid_t> all_processes() { return numbers_in("/proc"); }

std::vector<pid_t> threads_of(pid_t pid) { return numbers_in(proc_path(pid, "task")); }

std::uint64_t current_time() { return os::now(CLOCK_REALTIME); }

Identity identity_of(const snapshot::Process& process) { return {zero_if_ours(process.pid_namespace), process.pid}; }

Identity identity_of(pid_t pid) {
  Identity identity{zero_if_ours(namespace_at(proc_path(pid, "ns/pid"))), static_cast<std::uint32_t>(pid)};
  if (identity.pid_namespace == 0) return identity;
  if (const std::vector<std::string> pids = split_at('\t', Status(pid)["NSpid"]); !pids.empty())
    identity.pid = static_cast<std::uint32_t>(to_number(pids.back()));
  return identity;
}

std::optional<Activity> activity_of(pid_t pid) {
  // The fields after the name, which may itself hold spaces and parentheses.
  constexpr std::size_t state_field = 1, threads_field = 18, start_field = 20;
  const std::string stat = read_proc_file(pid, "stat");
  const std::vector<std::string> fields = split_at(' ', stat.substr(stat.rfind(')') + 1));
  if (fields.size() <= start_field) return std::nullopt;

  // A process whose main thread left first looks like a zombie.
  const char state = fields[state_field][0];
  const bool threaded = to_number(fields[threads_field]) > 1;
  if ((state == 'Z' || state == 'X') && !threaded) return std::nullopt;

  Activity activity;
  if (state == 'S' || state == 'Z') activity.state = Activity::State::asleep;
  if (state == 'T' || state == 't') activity.state = Activity::State::stopped;
  const std::uint64_t tick = os::second / static_cast<std::uint64_t>(::sysconf(_SC_CLK_TCK));
  activity.start_time = current_time() - os::now(CLOCK_BOOTTIME) + to_number(fields[start_field]) * tick;
  return activity;
}

std::vector<pid_t> younger_processes() {
  std::vector<pid_t> pids = all_processes();
  // Pids wrap around, and so does this distance.
  const auto distance = [own = ::getpid()](pid_t pid) { return static_cast<std::uint32_t>(pid - own); };
  const std::string load = read_proc("/proc/loadavg");
  const auto newest = static_cast<pid_t>(to_number(load.substr(load.rfind(' ') + 1)));
  std::erase_if(pids, [&](pid_t pid) { return distance(pid) == 0 || distance(pid) > distance(newest); });
  return pids;
}

bool has_in_environment(pid_t pid, std::string_view entry) {
  const std::vector<std::string> entries = split_at('\0', read_proc_file(pid, "environ"));
  return std::ranges::find(entries, entry) != entries.end();
}

snapshot::Process describe_process(pid_t pid) {
  std::error_code ignored;
  const Identity identity = identity_of(pid);
  return {.time = current_time(),
          .pid = identity.pid,
          .pid_namespace = identity.pid_namespace,
          .executable = std::filesystem::read_symlink(proc_path(pid, "exe"), ignored),
          .command = split_at('\0', read_proc_file(pid, "cmdline"))};
}

std::optional<os::Sighting> look_for_first_argument(pid_t thread) {
  if constexpr (!os::cpu::result_replaces_first_argument) return std::nullopt;
  const std::uint64_t sleeps = Status(thread).number("voluntary_ctxt_switches");
  const std::optional<os::SleepingCall> call = os::parse_sleeping_call(read_proc_file(thread, "syscall"));
  return call ? std::optional(os::Sighting::of(*call, sleeps)) : std::nullopt;
}

}  // namespace bt::run
