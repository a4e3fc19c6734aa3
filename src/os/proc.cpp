#include "os/proc.hpp"

#include <dirent.h>
#include <sys/prctl.h>

#include "os/cpu.hpp"
#include "os/system_call.hpp"

namespace bt::os {
namespace {

constinit KeptFile held_proc;

/// Calls `use(path, directory)` with a way to reach `path` in /proc.
auto in_proc(std::string_view path, auto&& use) {
  const int held = held_proc.descriptor();
  return use(Text{held >= 0 ? "" : "/proc/", path}.c_str(), held >= 0 ? held : AT_FDCWD);
}

Text read_task_file(Task task, std::string_view name) {
  return open_in_proc(Text{"self/task/", Digits(static_cast<std::uint64_t>(task)), "/", name}).read_all();
}

}  // namespace

File open_in_proc(std::string_view path, int flags) {
  return in_proc(path, [&](const char* name, int directory) { return File::open(name, flags, directory); });
}

Text read_link_in_proc(std::string_view path) { return in_proc(path, read_link); }

void hold_proc() { held_proc.keep(File::open("/proc", O_PATH | O_DIRECTORY).descriptor()); }

void close_all_but_proc() {
  const int held = held_proc.descriptor();
  if (held > 0) call(SYS_close_range, 0, held - 1, 0);
  call(SYS_close_range, held + 1, ~0U, 0);
}

std::uint64_t pid_namespace() {
  const Text link = read_link_in_proc("thread-self/ns/pid");
  // gVisor makes up a number for each path.
  if (const Text same = read_link_in_proc("self/ns/pid"); !same.empty() && same.view() != link.view()) return 0;
  std::string_view rest = link;  // pid:[4026531836]
  take_until(rest, "[");
  return to_number(take_until(rest, "]")).value_or(0);
}

ThreadName own_thread_name() {
  ThreadName name{};
  call(SYS_prctl, PR_GET_NAME, name.data());
  return name;
}

Vector<int> list_numbers(std::string_view folder) {
  Vector<int> numbers;
  Vector<char> buffer;
  const File file = open_in_proc(folder, O_RDONLY | O_DIRECTORY);
  if (!file || !buffer.resize(cpu::smallest_page_size)) return numbers;
  for (long size = 0; (size = call(SYS_getdents64, file.descriptor(), buffer.data(), buffer.size())) > 0;) {
    for (const char* at = buffer.data(); at < buffer.data() + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(at);
      if (const auto number = to_number(entry->d_name)) numbers.push_back(static_cast<int>(*number));
      at += entry->d_reclen;
    }
  }
  return numbers;
}

Vector<Task> list_tasks() {
  Vector<Task> tasks;
  for (const int number : list_numbers("self/task")) tasks.push_back(static_cast<Task>(number));
  return tasks;
}

ResidentSizes read_resident_sizes() {
  ResidentSizes sizes;
  const Text text = open_in_proc("thread-self/status").read_all();
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view value = take_until(rest, "\n");  // VmRSS:\t    1820 kB
    const std::string_view key = take_until(value, ":");
    value = without_leading(value, " \t");
    const std::size_t bytes = to_number(take_until(value, " ")).value_or(0) << 10;
    if (key == "VmRSS") sizes.now = bytes;
    if (key == "VmHWM") sizes.peak = bytes;
    if (key == "RssFile") sizes.of_files = bytes;
    if (key == "RssShmem") sizes.shared = bytes;
  }
  return sizes;
}

std::optional<TaskStatus> read_task_status(Task task) {
  const Text text = read_task_file(task, "status");
  if (text.empty()) return std::nullopt;
  TaskStatus status{.thread_id = static_cast<int>(task)};
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view value = take_until(rest, "\n");
    const std::string_view key = take_until(value, "\t");
    if (key == "Name:") {
      std::ranges::copy(prefix(value, status.name.size() - 1), status.name.begin());
    } else if (key == "State:" && !value.empty()) {
      status.state = value[0];
    } else if (key == "NSpid:") {
      while (!value.empty()) status.thread_id = static_cast<int>(to_number(take_until(value, "\t")).value_or(0));
    } else if (key == "SigBlk:") {
      status.blocked = to_number(value, 16).value_or(0);
    } else if (key.ends_with("voluntary_ctxt_switches:")) {
      status.context_switches += to_number(value).value_or(0);
      if (key.starts_with("voluntary")) status.sleeps = to_number(value).value_or(0);
    }
  }
  return status;
}

std::optional<SleepingCall> read_sleeping_call(Task task) {
  return parse_sleeping_call(read_task_file(task, "syscall"));
}

std::optional<SleepingCall> parse_sleeping_call(std::string_view text) {
  std::string_view rest = text;  // 7 0x1 0x2 0x3 0x4 0x5 0x6 0x7ffd0000 0x7f000000
  const std::optional<std::uint64_t> number = to_number(take_until(rest, " \n"));
  if (!number) return std::nullopt;
  const auto next_value = [&] {
    take_until(rest, "x");
    return to_number(take_until(rest, " \n"), 16).value_or(0);
  };
  SleepingCall sleeping{.number = static_cast<long>(*number)};
  for (Address& argument : sleeping.arguments) argument = next_value();
  sleeping.sp = next_value();
  sleeping.pc = next_value();
  return sleeping;
}

}  // namespace bt::os
