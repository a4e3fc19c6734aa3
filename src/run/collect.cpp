#include "run/collect.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <thread>
#include <tuple>

#include "options/selection.hpp"
#include "options/table.hpp"
#include "run/executable.hpp"
#include "run/processes.hpp"
#include "run/replay.hpp"
#include "snapshot/file.hpp"

namespace bt::run {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using snapshot::Snapshot;
using snapshot::Unchecked;

constexpr auto grace_while_busy = 1s;
constexpr auto grace_while_asleep = 50ms;

/// Waits until the processes have ended or settled down, and returns whether any of them ended.
bool wait_for_exits(std::vector<pid_t> pids, Clock::time_point deadline) {
  const std::size_t count = pids.size();
  Clock::time_point last_activity = Clock::now();
  while (!pids.empty() && Clock::now() < std::min(deadline, last_activity + grace_while_asleep)) {
    std::this_thread::sleep_for(2ms);
    std::erase_if(pids, [&](pid_t pid) {
      const std::optional<Activity> activity = activity_of(pid);
      if (!activity || activity->state == Activity::State::busy) last_activity = Clock::now();
      return !activity;
    });
  }
  return pids.size() < count;
}

std::filesystem::path with_links_resolved(const std::filesystem::path& path) {
  std::error_code failure;
  std::filesystem::path resolved = std::filesystem::canonical(path, failure);
  return failure ? path : resolved;
}

bool is_selected(const snapshot::Process& process, const Selection& selection) {
  const std::string resolved = with_links_resolved(process.executable);
  const auto matches = [&](const std::string& glob) {
    return options::matches(glob, process.executable) || options::matches(glob, resolved);
  };
  return std::ranges::none_of(selection.skip, matches) &&
         (selection.only.empty() || std::ranges::any_of(selection.only, matches));
}

/// The run's processes, by the journal and /proc. A process counts as gone only if the journal was read after it was
/// seen to be, so one that ends meanwhile is never taken for killed.
class ProcessTable {
 public:
  ProcessTable(const RunDirectory& directory, snapshot::Process command)
      : directory_(directory), command_(std::move(command)) {
    directory_.read_journal(bytes_);
    replay_journal();
    const Clock::time_point deadline = Clock::now() + grace_while_busy;
    for (bool changed = true; changed && Clock::now() < deadline;) {
      changed = wait_for_exits(find_living(), deadline);
      changed |= catch_up();
    }
  }

  std::span<const ProcessHistory> histories() const { return histories_; }
  bool has_lost_writes() const { return torn() > 0 || directory_.has_failed_writes(); }
  std::size_t torn() const { return journal_.torn; }
  bool is_gone(std::size_t history) const { return gone_.contains(history); }

  /// The run's processes that live and have written nothing: the children of static programs, for instance.
  std::vector<snapshot::Process> without_records() const {
    std::vector<snapshot::Process> processes;
    for (const auto& [identity, pid] : not_in_journal_) {
      if (!in_journal_.contains(identity) && activity_of(pid)) processes.push_back(describe_process(pid));
    }
    return processes;
  }

 private:
  void replay_journal() {
    journal_ = snapshot::decode_journal(bytes_);
    journal_.records.insert(journal_.records.begin(), Snapshot{.process = command_});
    histories_ = replay(journal_.records);
    for (const ProcessHistory& history : histories_) in_journal_.insert(history.identity);
  }

  bool catch_up() {
    const std::size_t known = bytes_.size();
    directory_.read_journal(bytes_);
    if (bytes_.size() > known) replay_journal();
    return bytes_.size() > known;
  }

  static bool still_lives(const ProcessHistory& history, pid_t pid) {
    constexpr std::uint64_t clock_slack = std::chrono::nanoseconds(2s).count();
    const std::optional<Activity> activity = activity_of(pid);
    return activity && activity->start_time <= history.last_time + clock_slack;  // Or else the pid was reused.
  }

  std::vector<pid_t> find_living() {
    std::map<Identity, pid_t> younger;
    for (const pid_t pid : younger_processes()) younger[identity_of(pid)] = pid;

    std::vector<pid_t> living;
    for (std::size_t i = 1; i < histories_.size(); ++i) {
      const ProcessHistory& history = histories_[i];
      if (!history.unfinished() || is_gone(i)) continue;
      auto pid = static_cast<pid_t>(history.identity.pid);
      if (history.identity.pid_namespace != 0) pid = younger.contains(history.identity) ? younger[history.identity] : 0;
      if (still_lives(history, pid)) {
        living.push_back(pid);
      } else {
        gone_.insert(i);
      }
    }

    // A child that was forked just before the command ended may not have been scheduled yet.
    const std::string mark = std::string(options::journal_variable) + '=' + directory_.journal_path().native();
    std::erase_if(younger, [&](const auto& entry) {
      return in_journal_.contains(entry.first) || !has_in_environment(entry.second, mark);
    });
    not_in_journal_ = std::move(younger);
    for (const auto& [identity, pid] : not_in_journal_) living.push_back(pid);
    return living;
  }

  const RunDirectory& directory_;
  snapshot::Process command_;
  std::string bytes_;
  snapshot::Journal journal_;
  std::vector<ProcessHistory> histories_;
  std::set<std::size_t> gone_{0};  ///< A longer journal only adds histories, so their places hold.
  std::set<Identity> in_journal_;
  std::map<Identity, pid_t> not_in_journal_;
};

/// Why a process wrote no `ended`. Only of the command is the exit code or signal known.
Unchecked why_unfinished(const snapshot::Process& process, const ProcessTable& table, std::size_t history,
                         const Selection& selection) {
  const bool started = table.histories()[history].programs.back().started;
  if (!started && !is_selected(process, selection)) return Unchecked::skipped;
  if (process.unchecked) return *process.unchecked;
  if (!started) return why_not_loaded(process.executable);
  if (!table.is_gone(history)) return Unchecked::still_running;
  if (process.signal == SIGKILL) return Unchecked::killed;
  return table.has_lost_writes() ? Unchecked::write_failed : Unchecked::killed;
}

}  // namespace

snapshot::Process announce(std::span<const std::string> command) {
  std::error_code ignored;
  return {.event = snapshot::Event::executing,
          .time = current_time(),
          .parent_pid = static_cast<std::uint32_t>(::getpid()),
          .executable = find_program(command.front()),
          .command = {command.begin(), command.end()},
          .directory = std::filesystem::current_path(ignored)};
}

std::vector<Snapshot> collect(const RunDirectory& directory, snapshot::Process command, const Ending& ending,
                              const Selection& selection) {
  command.pid = static_cast<std::uint32_t>(ending.pid);
  const ProcessTable table(directory, command);

  std::vector<Snapshot> snapshots;
  for (std::size_t i = 0; i < table.histories().size(); ++i) {
    const ProcessHistory& history = table.histories()[i];
    if (history.programs.empty()) continue;
    snapshot::Process& process = snapshots.emplace_back(merge_programs(history)).process;
    process.descendant = i != 0;
    if (!process.descendant) std::tie(process.exit_code, process.signal) = std::tie(ending.exit_code, ending.signal);
    if (history.unfinished()) process.unchecked = why_unfinished(process, table, i, selection);
    // The preload gives resolved paths, and they decide what is a system helper.
    if (!history.programs.back().started) process.executable = with_links_resolved(process.executable);
  }

  for (snapshot::Process& process : table.without_records()) {
    process.descendant = true;
    process.unchecked = is_selected(process, selection) ? Unchecked::still_running : Unchecked::skipped;
    snapshots.push_back({.process = std::move(process)});
  }
  for (Snapshot& snapshot : snapshots) {
    snapshot.process.runs_command =
        snapshot.process.descendant && snapshot.process.executable == snapshots[0].process.executable;
  }
  if (table.torn() > 0) {
    snapshots.front().notes.push_back(
        {"torn-records", "Some of what the processes wrote was cut short, by a full disk or a kill, and is left out."});
  }
  return snapshots;
}

}  // namespace bt::run
