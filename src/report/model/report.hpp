// A report as plain data: the snapshots of a run, merged and symbolized, with a verdict. Every writer reads this and
// nothing else.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "report/model/stacks.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::report {

using snapshot::Amount;

/// A place in `Report::processes`.
enum class ProcessIndex : std::uint32_t {};

/// A place in `Report::rules`.
enum class RuleIndex : std::uint32_t {};

/// Names a finding in a way that outlives a rebuild. docs/reports.md says how it is made.
enum class Id : std::uint64_t {};

/// What every record of a report has.
struct Record {
  Id id{};
  std::vector<ProcessIndex> processes;  ///< Ascending.
  /// Why it does not fail the run: one of the words of `suppressed_by`. Empty for a record that does.
  std::string suppressed_by;
  std::optional<RuleIndex> rule;  ///< The one that hides it.
  std::string remark;             ///< A sentence on why the baseline does not excuse it, where that is not plain.
};

namespace suppressed_by {
inline constexpr std::string_view system_helper = "system-helper";
inline constexpr std::string_view program = "program";  ///< It marked the block as ignored.
inline constexpr std::string_view suppression = "suppression";
inline constexpr std::string_view baseline = "baseline";
}  // namespace suppressed_by

/// Blocks with the same stack, allocator and alignment.
struct Blocks {
  StackId stack{};
  snapshot::Allocator allocator = snapshot::Allocator::malloc;
  std::uint64_t alignment = 0;
  Amount amount;
};

/// Some of the blocks of `Leak::owns[owned]` are held by those of `owns[owner]`, or else by the leak's own.
struct Ownership {
  std::optional<std::size_t> owner;
  std::size_t owned = 0;
  Amount amount;
};

struct Leak : Record {
  Blocks blocks;             ///< Without what they own.
  std::vector<Blocks> owns;  ///< All that they own, however deep. Largest first.
  std::vector<Ownership> ownership;
  Amount total;                ///< With what they own.
  std::vector<Amount> shares;  ///< Of the total, for each of `processes`.
};

/// Errors of one kind with the same stacks. The details are those of the first.
struct Error : Record {
  std::uint64_t count = 0;
  bool aborted = false;  ///< A process was stopped here.
  std::optional<StackId> allocated;
  std::optional<StackId> freed;
  std::uint64_t address = 0;
  std::uint32_t thread_id = 0;
  std::string thread_name;
  bool on_main_thread = true;
};

struct BadFree : Error {
  snapshot::BadFreeKind kind = snapshot::BadFreeKind::double_free;
  StackId stack{};
  snapshot::Deallocator deallocator = snapshot::Deallocator::free;
  std::optional<std::uint64_t> claimed_size;
  std::optional<std::uint64_t> claimed_alignment;
  std::optional<std::uint64_t> block_address;
  std::optional<std::uint64_t> size;
  std::optional<std::uint64_t> alignment;
  std::optional<snapshot::Allocator> allocator;
};

struct HeapErrorType {
  snapshot::HeapErrorKind kind = snapshot::HeapErrorKind::overflow;
  snapshot::Access access = snapshot::Access::write;
  bool exact = false;  ///< The access itself was caught. Otherwise only the damage that it did was noticed.

  friend auto operator<=>(const HeapErrorType&, const HeapErrorType&) = default;
};

/// It always has `allocated`.
struct HeapError : Error {
  HeapErrorType type;
  std::optional<StackId> stack;  ///< Of the access, or else of the call that noticed. None if a scan did.
  std::int64_t offset = 0;       ///< From the block's start.
  std::uint64_t size = 0;
  snapshot::Allocator allocator = snapshot::Allocator::malloc;
  bool guarded = false;

  /// What ids, rules and baselines go by. Which call comes to notice damage is a matter of chance.
  StackId naming_stack() const { return type.exact ? stack.value() : allocated.value(); }
};

/// One way from a root to some blocks.
struct Chain {
  /// A scan keeps chains shorter than this. Of a longer one, the links nearest to the blocks count.
  static constexpr std::size_t most_links = 16;

  std::vector<StackId> links;  ///< Where the blocks between were made, from the root down.
  Amount amount;
};

/// A root that keeps blocks alive, directly or through other blocks.
struct Holder {
  snapshot::RootKind kind = snapshot::RootKind::global;
  std::string name;  ///< A global's symbol, a thread's name or a mapping's path. Empty if unknown.
  Amount amount;
  std::vector<Chain> chains;  ///< Largest first, and never empty.
};

struct Reachable : Record {
  Blocks blocks;
  std::vector<Holder> holders;  ///< Largest first.
};

/// Descriptors, threads or mappings that one stack made, and that were left.
struct Resource : Record {
  snapshot::ResourceKind kind = snapshot::ResourceKind::descriptor;
  Amount amount;     ///< Its `blocks` is their number.
  std::string what;  ///< Of the first.
  StackId stack{};   ///< Empty if their making was not seen. They are then all of one `what`.
};

struct ProfiledSite : Record {
  StackId stack{};
  snapshot::Allocator allocator = snapshot::Allocator::malloc;
  snapshot::Tally tally;
};

struct Profile {
  snapshot::Tally total;
  snapshot::Timeline timeline;
  std::vector<ProfiledSite> sites;  ///< By their bytes at the peak, falling.
  snapshot::Tally unlisted;         ///< Of the sites that are among the first by no measure.
};

/// Why an unchecked process does not fail the run.
enum class Excuse : std::uint8_t { none, allowed, skipped, system_helper };

struct Process {
  std::uint32_t pid = 0;
  bool descendant = false;
  std::string executable;
  std::vector<std::string> command;
  bool running = false;  ///< It had not ended when it was scanned, or when the run ended.
  bool asked = false;    ///< It was scanned because it asked for a leak check.
  std::optional<std::uint32_t> exit_code;
  std::optional<std::uint32_t> signal;
  std::optional<StackId> crash;
  std::optional<snapshot::Junk> junk_pointer;  ///< It crashed on a pointer that was read from this.
  std::optional<snapshot::Unchecked> unchecked;
  Excuse excuse = Excuse::none;
  Amount leaked;                      ///< Without what is suppressed.
  std::uint64_t sample_interval = 0;  ///< 0 if every stack was taken.
  std::optional<snapshot::Memory> memory;
  std::optional<Profile> profile;
};

/// The findings that do not fail the run.
struct Suppressed {
  std::vector<Leak> leaks;
  std::vector<BadFree> bad_frees;
  std::vector<HeapError> heap_errors;
  std::vector<Resource> resources;
  std::vector<Reachable> kept;
};

/// The findings of system helpers, summed up.
struct HelperFindings {
  std::vector<ProcessIndex> processes;
  Amount leaked;
  std::uint64_t bad_frees = 0;
  std::uint64_t heap_errors = 0;
  std::uint64_t resources = 0;
};

/// A suppression rule, and what it hid.
struct RuleUse {
  std::string file;
  std::uint32_t line = 0;
  std::string name;
  Amount leaked;  ///< With what the blocks own.
  std::uint64_t bad_frees = 0;
  std::uint64_t heap_errors = 0;
  std::uint64_t resources = 0;
  Amount kept;
  bool printed = false;  ///< It was used in a process that did not say `print_suppressions=0`.
};

/// The kind of all reachable blocks that are findings.
struct Kept {
  friend auto operator<=>(const Kept&, const Kept&) = default;
};

/// A leak is identified by its allocator's family, since a compiler may turn malloc into calloc.
using FindingKind = std::variant<snapshot::Family, snapshot::BadFreeKind, HeapErrorType, snapshot::ResourceKind, Kept>;

/// One line of source that leaks or errs, reached in one way.
struct BaselineEntry {
  FindingKind kind;
  std::vector<std::string> functions;   ///< Innermost first.
  bool truncated = false;               ///< There were more callers.
  std::uint64_t block_size = 0;         ///< A leak's mean. Only breaks ties between entries with equal names.
  std::uint32_t line = 0;               ///< In the file.
  std::optional<std::uint64_t> blocks;  ///< A leak's, with what they own. Kept only for --max-growth.
};

struct BaselineUse {
  std::string file;
  std::size_t known = 0;             ///< Entries that a finding matched.
  std::vector<BaselineEntry> stale;  ///< The others.
};

struct Totals {
  Amount leaked;
  Amount reachable;
  Amount suppressed;
  Amount held_by_exit;  ///< Reachable, but only from the stack of a thread that called exit. Not of system helpers.
};

enum class Verdict : std::uint8_t { clean, findings, incomplete };

using Note = snapshot::Note;

struct Change;

struct Report {
  Verdict verdict = Verdict::clean;
  Totals totals;
  std::vector<Process> processes;      ///< The command comes first.
  std::vector<Leak> leaks;             ///< Largest first.
  std::vector<BadFree> bad_frees;      ///< In the order in which they were first seen.
  std::vector<HeapError> heap_errors;  ///< Likewise.
  std::vector<Resource> resources;     ///< Most first.
  bool fails_on_reachable = false;
  std::vector<Reachable> kept;  ///< With that, the reachable blocks that count. Largest first.
  std::optional<snapshot::GuardCoverage> guarded;
  Suppressed suppressed;
  HelperFindings helpers;
  std::vector<RuleUse> rules;
  std::optional<BaselineUse> baseline;
  std::optional<std::vector<BaselineEntry>> new_baseline;  ///< If one was asked for.
  bool is_adopted = false;  ///< The findings count as known, since they are about to be written as a baseline.
  std::optional<std::vector<Reachable>> reachable;  ///< Largest first, if they were asked for.
  std::vector<Reachable> unlisted_reachable;        ///< The same, if they were named only for a viewer.
  std::vector<Reachable> mappings;  ///< The program's own, by their resident bytes, if reachable blocks were named.
  std::shared_ptr<const Change> change;  ///< Since earlier snapshots of the one process, if there are any.
  std::vector<Note> notes;
  Stacks stacks;

  const Process& operator[](ProcessIndex index) const { return processes[static_cast<std::size_t>(index)]; }
};

/// Calls `visit` with each finding of a Report, or of its Suppressed.
void for_each_finding(auto& findings, auto&& visit) {
  std::ranges::for_each(findings.leaks, visit);
  std::ranges::for_each(findings.bad_frees, visit);
  std::ranges::for_each(findings.heap_errors, visit);
  std::ranges::for_each(findings.resources, visit);
  std::ranges::for_each(findings.kept, visit);
}

inline std::size_t count_findings(const Report& report) {
  std::size_t count = 0;
  for_each_finding(report, [&](const Record& /*record*/) { ++count; });
  return count;
}

inline const std::vector<Reachable>& all_reachable(const Report& report) {
  return report.reachable ? *report.reachable : report.unlisted_reachable;
}

inline bool is_attached(const Report& report) {
  return std::ranges::count(report.processes, snapshot::Unchecked::attached, &Process::unchecked) > 0;
}

inline bool is_sampled(const Report& report) {
  return std::ranges::any_of(report.processes, [](const Process& process) { return process.sample_interval != 0; });
}

/// Whether the process was not checked, and has no excuse.
inline bool fails_unchecked(const Process& process) { return process.unchecked && process.excuse == Excuse::none; }

inline bool none_checked(const Report& report) {
  return std::ranges::all_of(report.processes, [](const Process& process) { return process.unchecked.has_value(); });
}

/// Whether processes went unchecked in a way that fails the run.
inline bool is_incomplete(const Report& report) {
  return none_checked(report) || std::ranges::any_of(report.processes, fails_unchecked);
}

}  // namespace bt::report
