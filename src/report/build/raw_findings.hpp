// The first stage of a report: what each process saw, before anything is named or merged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "report/build.hpp"
#include "report/build/stack_symbolizer.hpp"

namespace bt::report {

/// What a finding counts as, as far as that can be told without names.
enum class Standing : std::uint8_t { counts, system_helper, meant };

struct LeakSighting {
  ProcessIndex process{};
  Standing standing = Standing::counts;
  const snapshot::Group* group = nullptr;
  PendingStack stack{};
  std::optional<std::size_t> owner;  ///< An earlier sighting.
  std::optional<RuleIndex> rule;
};

struct BadFreeSighting {
  ProcessIndex process{};
  Standing standing = Standing::counts;
  const snapshot::BadFree* bad = nullptr;
  PendingStack stack{};
  std::optional<PendingStack> allocated;
  std::optional<PendingStack> freed;
  std::optional<RuleIndex> rule;
};

struct ReachableSighting {
  ProcessIndex process{};
  const snapshot::Group* group = nullptr;
  PendingStack stack{};
  const snapshot::Root* root = nullptr;  ///< At the top of its chain of owners, if there is one.
  std::optional<PendingVariable> variable;
  std::optional<std::size_t> owner;  ///< An earlier sighting.
};

/// Each list is in the order of the processes, and points into their snapshots.
struct Sightings {
  std::vector<LeakSighting> leaks;
  std::vector<BadFreeSighting> bad_frees;
  std::vector<ReachableSighting> reachable;
  std::vector<std::pair<ProcessIndex, PendingStack>> crashes;
};

/// Processes come in order, so one that is already on a list is its last.
inline void add_once(std::vector<ProcessIndex>& processes, ProcessIndex process) {
  if (processes.empty() || processes.back() != process) processes.push_back(process);
}

/// Adds a process to the report's list and its sums, and gathers what the report is to list of it.
void gather(const snapshot::Snapshot& snapshot, const Settings& settings, Report& report, Catalogue& catalogue,
            Sightings& sightings);

}  // namespace bt::report
