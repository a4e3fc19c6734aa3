#include "attach/filters.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#include <algorithm>

#include "attach/refusal.hpp"
#include "os/sandbox.hpp"
#include "run/processes.hpp"

namespace bt::attach {
namespace {

struct NeededCall {
  std::string_view name;
  long number;
  os::cpu::SystemCallArguments arguments{};  ///< Those that filters go by.
};

constexpr auto needed_calls = std::to_array<NeededCall>({
    {"memfd_create", SYS_memfd_create, {1, MFD_CLOEXEC}},
    {"rt_sigprocmask", SYS_rt_sigprocmask, {SIG_SETMASK}},
    {"restart_syscall", SYS_restart_syscall},
    // dlopen's, and its malloc's.
    {"openat", SYS_openat, {static_cast<os::Address>(AT_FDCWD), 1, O_RDONLY | O_CLOEXEC}},
    {"read", SYS_read, {3}},
    {"fstat", SYS_fstat, {3}},
    {"newfstatat", SYS_newfstatat, {3, 1, 1, AT_EMPTY_PATH}},
    {"mmap", SYS_mmap, {0, 1, PROT_READ | PROT_WRITE, MAP_SHARED}},
    {"mmap", SYS_mmap, {0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS}},
    {"mmap", SYS_mmap, {1, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_DENYWRITE}},
    {"mmap of code", SYS_mmap, {0, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_DENYWRITE}},
    {"mprotect", SYS_mprotect, {1, 1, PROT_NONE}},
    {"mprotect", SYS_mprotect, {1, 1, PROT_READ}},
    {"mprotect", SYS_mprotect, {1, 1, PROT_READ | PROT_WRITE}},
    {"munmap", SYS_munmap},
    {"brk", SYS_brk},
    {"close", SYS_close, {3}},
    {"futex", SYS_futex, {1, FUTEX_WAIT_PRIVATE}},
    {"futex", SYS_futex, {1, FUTEX_WAKE_PRIVATE}},
    // A snapshot's.
    {"rt_sigaction", SYS_rt_sigaction, {33}},
    {"rt_sigreturn", SYS_rt_sigreturn},
    {"getpid", SYS_getpid},
    {"socket", SYS_socket, {AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC}},
    {"connect", SYS_connect, {3}},
    {"getsockopt", SYS_getsockopt, {3, SOL_SOCKET, SO_PEERCRED}},
    {"write", SYS_write, {3}},
});

[[noreturn]] void refuse(std::string_view what) {
  throw Refusal(fmt::format("it has a seccomp filter that {}. Or start it with `backtrack run --sample 512K`", what));
}

void add_filters_of(const TracedThread& thread, std::vector<Filter>& filters) {
  for (long index = 0;; ++index) {
    Filter filter(BPF_MAXINSNS);
    const long size = ::ptrace(PTRACE_SECCOMP_GET_FILTER, thread.id(), index, filter.data());
    if (size < 0 && errno == ENOENT) return;
    if (size < 0)
      refuse("might kill it for our calls, and only root can read that, from outside any sandbox. Attach so");
    filter.resize(static_cast<std::size_t>(size));
    const auto is_same = [&](const Filter& other) {
      return std::ranges::equal(std::as_bytes(std::span(std::as_const(filter))), std::as_bytes(std::span(other)));
    };
    if (std::ranges::none_of(filters, is_same)) filters.push_back(std::move(filter));
  }
}

}  // namespace

std::vector<Filter> read_tolerant_filters(pid_t process, Clock::time_point deadline) {
  std::vector<Filter> filters;
  for (const pid_t id : run::threads_of(process)) {
    for (bool is_read = false; !is_read && run::Status(id).is_alive();) {
      const std::uint64_t mode = run::Status(id).number("Seccomp");
      if (mode == SECCOMP_MODE_DISABLED) break;
      if (mode == SECCOMP_MODE_STRICT) refuse("allows next to nothing. Turn it off");
      if (Clock::now() > deadline) refuse("could not be read in time. Try again");
      const TracedThread thread(id, deadline);
      is_read = static_cast<bool>(thread);
      if (is_read) add_filters_of(thread, filters);
    }
  }
  for (const NeededCall& call : needed_calls) {
    const auto allows = [&](const Filter& filter) { return os::filter_allows(filter, call.number, call.arguments); };
    if (!std::ranges::all_of(filters, allows)) refuse(fmt::format("forbids {}. Allow that call", call.name));
  }
  return filters;
}

}  // namespace bt::attach
