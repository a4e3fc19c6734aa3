// From the records of a journal to the history of each process. Nothing here looks at the machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "run/processes.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::run {

/// One program that a process ran, or set out to run. It points into the records.
struct Program {
  /// A place in one of a record's lists.
  struct ErrorAt {
    const snapshot::Snapshot* record;
    std::size_t index;
  };
  using Errors = std::map<std::uint32_t, ErrorAt>;  ///< The latest record of each serial.

  const snapshot::Process* process = nullptr;  ///< From the record that announced it.
  bool started = false;                        ///< The preload wrote a record from inside it.
  std::optional<snapshot::Unchecked> reason;   ///< Why it might never write `ended`.
  const snapshot::Snapshot* ended = nullptr;
  Errors bad_frees;
  Errors heap_errors;
};

/// All that one process did.
struct ProcessHistory {
  Identity identity;
  std::uint32_t parent_pid = 0;       ///< From its latest record.
  std::optional<std::size_t> parent;  ///< The first parent's place among the histories.
  std::uint64_t last_time = 0;
  std::vector<Program> programs;  ///< Empty for a vfork child whose exec failed.

  /// It is a process to report, and its last program wrote no `ended`.
  bool unfinished() const { return !programs.empty() && programs.back().ended == nullptr; }
};

/// Sorts records, in the order of writing, into processes, in the order in which they appeared. The first record
/// announces the command.
std::vector<ProcessHistory> replay(std::span<const snapshot::Snapshot> records);

/// The last program's `ended`, or else what is known of it, with the errors of every program.
snapshot::Snapshot merge_programs(const ProcessHistory& history);

}  // namespace bt::run
