// The first stage of a report: the findings of each process, before they are symbolized or merged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "report/build.hpp"
#include "report/build/profile.hpp"
#include "report/build/stack_symbolizer.hpp"

namespace bt::report {

/// Why a finding does not fail the run, as far as that is known before it is symbolized.
enum class Exemption : std::uint8_t { none, system_helper, ignored };

struct RawLeak {
  ProcessIndex process{};
  Exemption exemption = Exemption::none;
  const snapshot::Group* group = nullptr;
  PendingStack stack{};
  std::optional<std::size_t> owner;  ///< An earlier element of the same list.
  std::optional<RuleIndex> rule;
};

template <class Seen>
struct RawError {
  ProcessIndex process{};
  Exemption exemption = Exemption::none;
  const Seen* seen = nullptr;
  std::uint64_t count = 0;
  std::optional<PendingStack> stack;
  std::optional<PendingStack> allocated;
  std::optional<PendingStack> freed;
  std::optional<RuleIndex> rule;
};
using RawBadFree = RawError<snapshot::BadFree>;
using RawHeapError = RawError<snapshot::HeapError>;

struct RawReachable {
  ProcessIndex process{};
  const snapshot::Group* group = nullptr;
  PendingStack stack{};
  const snapshot::Root* root = nullptr;  ///< At the top of its chain of owners, if there is one.
  std::optional<PendingVariable> variable;
  std::optional<std::size_t> owner;  ///< An earlier element of the same list.
  bool is_made_by_runtime = false;   ///< The C or C++ runtime called the allocator.
  bool is_held_by_runtime = false;
  bool is_kept = false;  ///< It is a finding.
  std::optional<RuleIndex> rule;

  bool is_mapping() const { return group->allocator == snapshot::Allocator::mmap; }
};

struct RawResource {
  ProcessIndex process{};
  Exemption exemption = Exemption::none;
  const snapshot::Resource* seen = nullptr;
  PendingStack stack{};
  std::optional<RuleIndex> rule;
};

/// Each list is in the order of the processes, and points into their snapshots or into `estimates`.
struct RawFindings {
  std::list<std::vector<snapshot::Group>> estimates;  ///< In place of each sampled snapshot's groups.
  std::vector<RawLeak> leaks;
  std::vector<RawBadFree> bad_frees;
  std::vector<RawHeapError> heap_errors;
  std::vector<RawReachable> reachable;
  std::vector<RawResource> resources;
  std::vector<std::pair<ProcessIndex, RawProfile>> profiles;
  std::vector<std::pair<ProcessIndex, PendingStack>> crashes;
};

/// Processes come in order, so one that is already on a list is its last.
inline void add_once(std::vector<ProcessIndex>& processes, ProcessIndex process) {
  if (processes.empty() || processes.back() != process) processes.push_back(process);
}

/// Adds a process to the report's list and its sums, and gathers what the report is to list of it.
void gather(const snapshot::Snapshot& snapshot, const Settings& settings, Report& report, StackSymbolizer& symbolizer,
            RawFindings& found);

/// What the C and C++ runtimes have allocated for themselves is no finding. It needs the names of variables.
void excuse_runtimes(std::span<RawReachable> found, const StackSymbolizer& symbolizer);

}  // namespace bt::report
