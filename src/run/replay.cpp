#include "run/replay.hpp"

#include <algorithm>

namespace bt::run {
namespace {

using snapshot::Event;
using snapshot::Snapshot;

class Replayer {
 public:
  void add(const Snapshot& record) {
    const snapshot::Process& process = record.process;
    if (process.event == Event::live || process.event == Event::check) return;

    const Identity identity = identity_of(process);
    const auto known = latest_.find(identity);
    const bool is_new = known == latest_.end() || (known->second != 0 && pid_was_reused(known->second, process));
    if (is_new) open(identity, process);
    // The child's own record came before its parent's, and takes precedence.
    if (process.event == Event::spawned && !is_new) return;

    ProcessHistory& history = histories_[latest_[identity]];
    history.parent_pid = process.parent_pid;
    history.last_time = process.time;
    apply(history.programs, record);
  }

  std::vector<ProcessHistory> finish() && { return std::move(histories_); }

 private:
  std::optional<std::size_t> find_parent(const snapshot::Process& process) const {
    const auto found = latest_.find({identity_of(process).pid_namespace, process.parent_pid});
    return found != latest_.end() ? std::optional(found->second) : std::nullopt;
  }

  void open(Identity identity, const snapshot::Process& process) {
    histories_.push_back({.identity = identity, .parent = find_parent(process)});
    latest_[identity] = histories_.size() - 1;
  }

  /// An orphan is adopted by an ancestor, or from outside the run. Any other new parent has a new child.
  bool has_another_parent(const ProcessHistory& history, const snapshot::Process& process) const {
    const std::optional<std::size_t> parent = find_parent(process);
    if (process.parent_pid == history.parent_pid || !parent) return false;
    std::optional<std::size_t> ancestor = history.parent;
    while (ancestor && ancestor != parent) ancestor = histories_[*ancestor].parent;
    return !ancestor;
  }

  /// Never called for the command, whose pid stays taken until `run` has waited for it.
  bool pid_was_reused(std::size_t index, const snapshot::Process& process) const {
    const ProcessHistory& history = histories_[index];
    switch (process.event) {
      case Event::forked:
        return true;
      case Event::spawned:
        return history.last_time < process.time;
      case Event::executing:
        // A program that the preload is not in cannot have written this.
        return !history.unfinished() || !history.programs.back().started || has_another_parent(history, process);
      case Event::started:
        return !history.unfinished() || has_another_parent(history, process);
      default:
        return false;
    }
  }

  /// The program that wrote a record. An exec that was announced meanwhile, by another thread, has not happened yet.
  static Program& running_program(std::vector<Program>& programs, const snapshot::Process& process) {
    if (programs.size() > 1 && !programs.back().started) return programs[programs.size() - 2];
    if (programs.empty()) programs.push_back({.process = &process});
    programs.back().started = true;
    return programs.back();
  }

  static void drop_announced_program(std::vector<Program>& programs) {
    if (!programs.empty() && !programs.back().started) programs.pop_back();
  }

  static void note_errors(Program& program, const Snapshot& record) {
    for (std::size_t i = 0; i < record.bad_frees.size(); ++i)
      program.bad_frees[record.bad_frees[i].serial] = {&record, i};
    for (std::size_t i = 0; i < record.heap_errors.size(); ++i)
      program.heap_errors[record.heap_errors[i].serial] = {&record, i};
  }

  static void apply(std::vector<Program>& programs, const Snapshot& record) {
    const snapshot::Process& process = record.process;
    switch (process.event) {
      case Event::started:
      case Event::forked:
      case Event::executing:
      case Event::spawned:
        drop_announced_program(programs);
        programs.push_back({.process = &process,
                            .started = process.event == Event::started || process.event == Event::forked,
                            .reason = process.unchecked});
        break;
      case Event::exec_failed:
        drop_announced_program(programs);
        break;
      case Event::may_go_unchecked:
        running_program(programs, process).reason = process.unchecked;
        break;
      case Event::error:
        note_errors(running_program(programs, process), record);
        break;
      case Event::ended:
        drop_announced_program(programs);
        running_program(programs, process).ended = &record;
        note_errors(programs.back(), record);
        break;
      case Event::live:
      case Event::check:
        break;
    }
  }

  std::vector<ProcessHistory> histories_;
  std::map<Identity, std::size_t> latest_;
};

snapshot::ModuleIndex copy_module(const snapshot::Module& module, Snapshot& to) {
  const auto index = static_cast<std::uint32_t>(std::ranges::find(to.modules, module) - to.modules.begin());
  if (index == to.modules.size()) to.modules.push_back(module);
  return snapshot::ModuleIndex{index};
}

void copy_stack(snapshot::StackIndex& index, const Snapshot& from, Snapshot& to) {
  for (snapshot::Place& frame : to.stacks.emplace_back(from[index]).frames) {
    if (frame.module) frame.module = copy_module(from[*frame.module], to);
  }
  index = snapshot::StackIndex{static_cast<std::uint32_t>(to.stacks.size() - 1)};
}

void copy_stack(std::optional<snapshot::StackIndex>& index, const Snapshot& from, Snapshot& to) {
  if (index) copy_stack(*index, from, to);
}

/// `merged` has the stacks of the last program's `ended`.
template <class Error>
void gather_errors(const ProcessHistory& history, Program::Errors Program::* noted, std::vector<Error> Snapshot::* list,
                   Snapshot& merged) {
  (merged.*list).clear();
  for (const Program& program : history.programs) {
    for (const auto& [serial, at] : program.*noted) {
      Error error = (at.record->*list)[at.index];
      if (at.record != history.programs.back().ended) {
        copy_stack(error.stack, *at.record, merged);
        copy_stack(error.allocated, *at.record, merged);
        copy_stack(error.freed, *at.record, merged);
      }
      error.serial = static_cast<std::uint32_t>((merged.*list).size());
      (merged.*list).push_back(std::move(error));
    }
  }
}

}  // namespace

std::vector<ProcessHistory> replay(std::span<const Snapshot> records) {
  Replayer replayer;
  for (const Snapshot& record : records) replayer.add(record);
  std::vector<ProcessHistory> histories = std::move(replayer).finish();
  // The command is always reported, even if all that it wrote was that an exec failed.
  if (!histories.empty() && histories[0].programs.empty())
    histories[0].programs.push_back({.process = &records[0].process});
  return histories;
}

Snapshot merge_programs(const ProcessHistory& history) {
  const Program& last = history.programs.back();
  Snapshot merged = last.ended != nullptr ? *last.ended : Snapshot{.process = *last.process};
  if (last.ended == nullptr) {
    merged.process.event = Event::ended;
    merged.process.crash.reset();
    merged.process.unchecked = last.reason;
  }

  gather_errors(history, &Program::bad_frees, &Snapshot::bad_frees, merged);
  gather_errors(history, &Program::heap_errors, &Snapshot::heap_errors, merged);
  return merged;
}

}  // namespace bt::run
