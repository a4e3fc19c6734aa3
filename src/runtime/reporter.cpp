#include "runtime/reporter.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "os/file.hpp"
#include "os/glibc/exports.hpp"
#include "os/side_thread.hpp"
#include "runtime/environment.hpp"
#include "runtime/journal.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

constexpr int cannot_run = 127;
constinit os::KeptFile kept_stderr;

/// bin/ lies beside the lib/ that this library is in, once any links to it are followed.
os::Text reporter_path() {
  const os::File library = os::File::open(preload_path(), O_PATH);
  const os::Text resolved =
      os::read_link_in_proc(os::Text{"thread-self/fd/", os::Digits(static_cast<std::uint64_t>(library.descriptor()))});
  const std::string_view path = resolved.empty() ? preload_path() : resolved.c_str();
  return {os::prefix(path, path.rfind('/')), "/../bin/backtrack"};
}

int become_reporter(const char* path, const char* const* environment, std::array<int, 3> streams) {
  // The three may have any numbers, so move them out of each other's way first.
  for (int& stream : streams) stream = static_cast<int>(os::call(SYS_fcntl, stream, F_DUPFD_CLOEXEC, streams.size()));
  for (std::size_t number = 0; number < streams.size(); ++number) os::call(SYS_dup3, streams[number], number, 0);
  os::call(SYS_close_range, streams.size(), ~0U, 0);

  const std::array<const char*, 4> arguments{path, "report", "--for-process", nullptr};
  os::call(SYS_execve, path, arguments.data(), environment);
  return cannot_run;
}

int wait_for(long child) {
  int status = 0;
  const bool exited = child > 0 && os::call(SYS_wait4, child, &status, __WALL, nullptr) == child && WIFEXITED(status);
  return exited ? WEXITSTATUS(status) : cannot_run;
}

/// A clone with no exit signal is invisible to its parent's wait, but exec would give it one. Hence a process in
/// between.
int run_reporter(const char* path, const std::array<int, 3>& streams) {
  const os::Vector<const char*> environment = reporter_environment();
  return wait_for(os::run_in_clone(0, [&] {
    os::set_signal_action(SIGCHLD, {});
    for (int descriptor = 0, closed = 0; closed < 4 && !os::has_spare_descriptors(); ++descriptor) {
      if (std::ranges::find(streams, descriptor) == streams.end())
        closed += os::call(SYS_close, descriptor) <= 0 ? 1 : 0;
    }
    return wait_for(os::run_in_clone(SIGCHLD, [&] { return become_reporter(path, environment.data(), streams); }));
  }));
}

int report_descriptor() {
  const int kept = kept_stderr.descriptor();
  return kept >= 0 ? kept : STDERR_FILENO;
}

}  // namespace

void print_report(std::string_view text) {
  const os::SignalMask blocked;
  os::write_all(report_descriptor(), text);
}

/// A daemon closes it to let go of its parent's pipe, and has forked by then. Anybody else is on the way out.
void keep_stderr() {
  ensure_started();
  if (!is_under_run() && !process.forked && !process.is_borrowed()) kept_stderr.keep(STDERR_FILENO);
}

void drop_kept_stderr() { kept_stderr.close(); }

std::optional<ReporterStatus> ask_reporter(std::string_view snapshot, os::Text* answer) {
  // The reporter would inherit the sandbox.
  if (os::is_sandboxed()) return std::nullopt;
  const os::Text path = reporter_path();
  const os::File input(os::call(SYS_memfd_create, "snapshot", MFD_CLOEXEC));
  const os::File output(os::call(SYS_memfd_create, "answer", MFD_CLOEXEC));
  if (!output || !os::write_all(input.descriptor(), snapshot)) return std::nullopt;
  os::call(SYS_lseek, input.descriptor(), 0, SEEK_SET);

  // Outputs such as `--json /dev/stdout` are the program's, unless the answer is wanted here.
  const int out = answer != nullptr || output.descriptor() <= STDERR_FILENO ? output.descriptor() : STDOUT_FILENO;
  const int status = run_reporter(path.c_str(), {input.descriptor(), out, report_descriptor()});
  os::call(SYS_lseek, output.descriptor(), 0, SEEK_SET);
  if (answer != nullptr) *answer = output.read_all();
  using enum ReporterStatus;
  const ReporterStatus given = status == 1 ? refused : static_cast<ReporterStatus>(status);
  return given == clean || given == refused || given == findings || given == incomplete ? std::optional(given)
                                                                                        : std::nullopt;
}

}  // namespace bt::runtime
