#include "attach/refusal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "run/processes.hpp"

namespace bt::attach {

Standing Standing::of(pid_t thread) {
  const run::Status status(thread);
  const auto four_times = [](unsigned id) { return fmt::format("{0}\t{0}\t{0}\t{0}", id); };
  Standing standing{.tracer = static_cast<pid_t>(status.number("TracerPid")),
                    .is_ours = status["Uid"] == four_times(::getuid()) && status["Gid"] == four_times(::getgid()),
                    .are_we_root = ::geteuid() == 0};
  if (standing.tracer != 0) standing.tracer_name = run::Status(standing.tracer)["Name"];
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> standing.ptrace_scope;
  return standing;
}

Refusal explain_denial(const Standing& standing) {
  constexpr int for_nobody = 3;
  if (standing.tracer != 0) {
    return Refusal(fmt::format("it has a tracer already, process {} ({}). End that one, or have it detach",
                               standing.tracer, standing.tracer_name));
  }
  if (standing.ptrace_scope >= for_nobody) {
    return Refusal(
        "Yama's kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot. Start the program with "
        "`backtrack run --sample 512K`");
  }
  if (standing.are_we_root) {
    return Refusal(
        "the kernel denies ptrace even to root, as in a container without CAP_SYS_PTRACE. Attach from the host, or add "
        "that capability");
  }
  if (!standing.is_ours) return Refusal("it is another user's. Attach as root");
  if (standing.ptrace_scope > 0) {
    return Refusal(fmt::format(
        "Yama's kernel.yama.ptrace_scope is {}. Attach as root, or allow it with `sysctl kernel.yama.ptrace_scope=0`",
        standing.ptrace_scope));
  }
  return Refusal("it has changed its privileges, or has made itself undumpable. Attach as root");
}

}  // namespace bt::attach
