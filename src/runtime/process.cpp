#include "runtime/process.hpp"

#include "capture/module_list.hpp"
#include "os/glibc/exports.hpp"
#include "os/immortal.hpp"
#include "os/proc.hpp"
#include "runtime/environment.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {

constinit Process process;

namespace {

constinit os::Immortal<os::Arena> lasting_texts;

}  // namespace

std::string_view keep_text(std::string_view text) { return lasting_texts->copy(text); }

void describe_process() {
  process.pid = os::process_id();
  process.pid_namespace = os::pid_namespace();
  process.directory = keep_text(os::working_directory());
  if (const auto image = capture::Image::containing(os::address_of(glibc::first_image()->l_ld))) {
    process.executable = keep_text(capture::path_of(*image));
  }
  const std::span<char*> arguments = glibc::initial_arguments();
  if (auto* const words = lasting_texts->make<std::string_view>(arguments.size())) {
    std::ranges::transform(arguments, words, [](const char* word) { return keep_text(word != nullptr ? word : ""); });
    process.command = {words, arguments.size()};
  }
}

void describe_child() {
  // The first process of a new pid namespace, and one that was put into another, cannot see its parent.
  if (os::call(SYS_getppid) == 0) process.pid_namespace = os::pid_namespace();
  process.pid = os::process_id();
  process.forked = true;
}

track::ProcessRecord Process::record(snapshot::Event event) const {
  const int own_pid = os::process_id();
  const long parent = os::call(SYS_getppid);
  return {.event = event,
          .time = os::now(CLOCK_REALTIME),
          .pid = static_cast<std::uint32_t>(own_pid > 0 ? own_pid : pid),
          .parent_pid = static_cast<std::uint32_t>(std::max(parent, 0L)),
          .pid_namespace = own_pid != pid && parent == 0 ? os::pid_namespace() : pid_namespace,
          .descendant = forked || inherited_the_preload(),
          .executable = executable,
          .command = command,
          .directory = directory,
          .unchecked = unchecked,
          .runs_command = forked && !inherited_the_preload(),
          .sample_interval = settings.sample_interval};
}

}  // namespace bt::runtime
