// backtrack run: checks a command and all that it starts.
#include <cerrno>

#include "cli/commands/commands.hpp"
#include "cli/io/output.hpp"
#include "cli/reporting/lsan_options.hpp"
#include "cli/reporting/run_outputs.hpp"
#include "run/collect.hpp"
#include "run/environment.hpp"
#include "run/run_directory.hpp"
#include "run/supervisor.hpp"

namespace bt::cli {
namespace {

struct CheckedRun {
  run::Ending ending;
  std::vector<snapshot::Snapshot> snapshots;
};

CheckedRun check_command(const std::vector<std::string>& command, const snapshot::Process& announcement,
                         const Settings& settings) {
  const std::filesystem::path preload = run::find_preload();
  const std::string for_preload = settings.relative_to(announcement.directory).quoted();
  run::Supervisor supervisor;
  const run::RunDirectory directory;
  const run::Ending ending = supervisor.run(
      command, run::command_environment(directory.preloadable(preload), directory.journal_path(), for_preload));
  const run::Selection selection{.only = settings.texts(options::Id::only), .skip = settings.texts(options::Id::skip)};
  return {ending, run::collect(directory, announcement, ending, selection)};
}

int execute_run(const Invocation& invocation) {
  if (invocation.operands.empty()) throw UsageError("the command to run is missing");
  Settings settings = Settings::from_environment();
  settings.add(invocation.settings);
  const snapshot::Process announcement = run::announce(invocation.operands);
  const report::LsanKeys lsan = checked_lsan_keys(announcement);

  const RunOutputs outputs(settings, lsan, announcement);

  CheckedRun checked;
  try {
    checked = check_command(invocation.operands, announcement, settings);
  } catch (const run::StartError& error) {
    show_error(error.what());
    return error.code().value() == ENOENT ? status::not_found : status::cannot_execute;
  }

  int verdict_status = status::run_failed;
  attempt([&] { verdict_status = outputs.write(checked.snapshots); });
  if (checked.ending.by_ctrl_c) run::repeat_ctrl_c();
  // A test runner tells a crash from a status, which some tests are free to ignore.
  if (settings.has(options::Id::record_only) && checked.ending.signal)
    run::die_of(static_cast<int>(*checked.ending.signal));
  return checked.ending.status() != 0 ? checked.ending.status() : verdict_status;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run a command, and report the leaks, bad frees and heap errors of all its processes",
          .operands = "[--] COMMAND...",
          .scopes = {options::Scope::runtime, options::Scope::report},
          .wraps_program = true,
          .execute = execute_run};
}

}  // namespace bt::cli
