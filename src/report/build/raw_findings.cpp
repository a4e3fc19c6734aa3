#include "report/build/raw_findings.hpp"

#include <algorithm>

#include "report/build/estimates.hpp"
#include "report/model/function_names.hpp"
#include "report/model/origin.hpp"
#include "report/model/signals.hpp"

namespace bt::report {
namespace {

using snapshot::Snapshot;

/// A shell's subshells and make's own children are not its workers, but ways of running something else.
bool is_shell_or_make(std::string_view path) {
  constexpr auto stems = std::to_array<std::string_view>(
      {"ash",  "bash", "bmake", "bsd-csh", "busybox", "csh",    "dash", "fish", "gmake", "ksh",
       "lksh", "make", "mksh",  "posh",    "rbash",   "remake", "sh",   "tcsh", "yash",  "zsh"});
  const std::string_view name = file_name(path);
  // Also ksh93, zsh-5.9 and bash-static.
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return name == stem || (name.starts_with(stem) && name.find_first_of("-.0123456789", stem.size()) == stem.size());
  });
}

bool is_system_helper(const snapshot::Process& process) {
  const bool is_worker = process.runs_command && !is_shell_or_make(process.executable);
  return process.descendant && !is_worker && in_system_directory(process.executable);
}

class Gatherer {
 public:
  Gatherer(const Snapshot& snapshot, const Settings& settings, Report& report, StackSymbolizer& symbolizer,
           RawFindings& found)
      : snapshot_(snapshot),
        groups_(snapshot.process.sample_interval != 0 ? found.estimates.emplace_back(estimate_groups(snapshot))
                                                      : snapshot.groups),
        settings_(settings),
        report_(report),
        symbolizer_(symbolizer),
        found_(found),
        index_(static_cast<ProcessIndex>(report.processes.size())),
        helper_(!settings.strict && is_system_helper(snapshot.process)),
        system_modules_(snapshot.modules.size()) {}

  void add_process() {
    const snapshot::Process& process = snapshot_.process;
    report_.processes.push_back({
        .pid = process.pid,
        .descendant = process.descendant,
        .executable = process.executable,
        .command = process.command,
        .running = process.event == snapshot::Event::live || process.event == snapshot::Event::check ||
                   process.unchecked == snapshot::Unchecked::still_running,
        .asked = process.event == snapshot::Event::check,
        .exit_code = process.exit_code,
        .signal = process.signal,
        .junk_pointer = process.junk_pointer,
        .unchecked = process.unchecked,
        .excuse = excuse(),
        .sample_interval = process.sample_interval,
        .memory = snapshot_.memory,
    });
    report_.totals.reachable += snapshot_.totals.reachable;
    if (!helper_) report_.totals.held_by_exit += snapshot_.totals.held_by_exit;
    if (snapshot_.guarded)
      report_.guarded.emplace(report_.guarded.value_or(snapshot::GuardCoverage{})) += *snapshot_.guarded;
    if (snapshot_.timeline)
      found_.profiles.emplace_back(index_, gather_profile(snapshot_, settings_.whole_profile, symbolizer_));
    // Descendants die of SIGPIPE and SIGTERM in the ordinary course of a script.
    if (process.crash && (!process.descendant || (process.signal && is_fault(*process.signal)))) {
      found_.crashes.emplace_back(index_, symbolizer_.add(*process.crash));
    }
  }

  void add_leaks() {
    const std::vector<Exemption> exemptions = exemptions_of_groups();
    std::vector<std::size_t> numbers(groups_.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const snapshot::Group& group = groups_[i];
      if (group.reachability == snapshot::Reachability::reachable) continue;
      count_exempt(exemptions[i], group.amount);
      if (!listed(exemptions[i])) continue;
      numbers[i] = found_.leaks.size();
      RawLeak& raw = found_.leaks.emplace_back(RawLeak{index_, exemptions[i], &group, symbolizer_.add(group.stack)});
      if (group.owner) raw.owner = numbers[static_cast<std::size_t>(*group.owner)];
    }
  }

  void add_errors() {
    add_errors(snapshot_.bad_frees, found_.bad_frees, &HelperFindings::bad_frees);
    add_errors(snapshot_.heap_errors, found_.heap_errors, &HelperFindings::heap_errors);
  }

  void add_resources() {
    for (const snapshot::Resource& seen : snapshot_.resources) {
      const Exemption exemption = helper_ && all_system(seen.stack) ? Exemption::system_helper : Exemption::none;
      if (exemption != Exemption::none) ++helper_findings().resources;
      if (listed(exemption)) found_.resources.push_back({index_, exemption, &seen, symbolizer_.add(seen.stack)});
    }
  }

  void add_reachable() {
    std::vector<const snapshot::Root*> roots(groups_.size());
    std::vector<std::optional<std::size_t>> numbers(groups_.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const snapshot::Group& group = groups_[i];
      if (group.reachability != snapshot::Reachability::reachable) continue;
      const snapshot::Root*& root = roots[i];
      if (group.owner) root = roots[static_cast<std::size_t>(*group.owner)];
      if (group.root) root = &snapshot_[*group.root];
      numbers[i] = found_.reachable.size();
      RawReachable& raw =
          found_.reachable.emplace_back(RawReachable{index_, &group, symbolizer_.add(group.stack), root});
      if (group.owner) raw.owner = numbers[static_cast<std::size_t>(*group.owner)];
      if (root != nullptr && root->kind == snapshot::RootKind::global && root->place.module) {
        raw.variable = symbolizer_.add_variable(*root->place.module, root->place.offset);
      }
      if (!settings_.fail_on_reachable || raw.is_mapping() || (helper_ && all_system(group.stack))) continue;
      const std::vector<snapshot::Place>& frames = snapshot_[group.stack].frames;
      raw.is_kept = true;
      raw.is_made_by_runtime = !frames.empty() && is_in_runtime(frames.front());
      raw.is_held_by_runtime = root != nullptr && (root->kind == snapshot::RootKind::loader ||
                                                   root->kind == snapshot::RootKind::tls || is_in_runtime(root->place));
    }
  }

 private:
  template <class Seen>
  void add_errors(const std::vector<Seen>& errors, std::vector<RawError<Seen>>& found,
                  std::uint64_t HelperFindings::* helpers_count) {
    const auto add = [&](std::optional<snapshot::StackIndex> stack) {
      return stack ? std::optional(symbolizer_.add(*stack)) : std::nullopt;
    };
    for (const Seen& seen : errors) {
      const bool excused = helper_ && all_system(seen.stack) && all_system(seen.allocated) && all_system(seen.freed);
      const Exemption exemption = excused ? Exemption::system_helper : Exemption::none;
      if (excused) helper_findings().*helpers_count += seen.count;
      if (listed(exemption))
        found.push_back({index_, exemption, &seen, seen.count, add(seen.stack), add(seen.allocated), add(seen.freed)});
    }
  }

  Excuse excuse() const {
    const std::optional<snapshot::Unchecked> reason = snapshot_.process.unchecked;
    if (!reason) return Excuse::none;
    if (reason == snapshot::Unchecked::skipped) return Excuse::skipped;
    if (helper_) return Excuse::system_helper;
    return std::ranges::count(settings_.allowed_unchecked, *reason) > 0 ? Excuse::allowed : Excuse::none;
  }

  /// A leak and all that it owns share one exemption. One frame of the user's in any of them removes a helper's.
  std::vector<Exemption> exemptions_of_groups() {
    std::vector<Exemption> exemptions(groups_.size(), helper_ ? Exemption::system_helper : Exemption::none);
    for (std::size_t i = groups_.size(); i-- > 0;) {
      const snapshot::Group& group = groups_[i];
      if (group.reachability == snapshot::Reachability::ignored) {
        exemptions[i] = Exemption::ignored;
      } else if (group.reachability == snapshot::Reachability::leaked &&
                 (exemptions[i] == Exemption::none || !all_system(group.stack))) {
        exemptions[i] = Exemption::none;
        if (group.owner) exemptions[static_cast<std::size_t>(*group.owner)] = Exemption::none;
      }
    }
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (groups_[i].owner) exemptions[i] = exemptions[static_cast<std::size_t>(*groups_[i].owner)];
    }
    return exemptions;
  }

  bool all_system(std::optional<snapshot::StackIndex> stack) {
    return !stack || std::ranges::all_of(snapshot_[*stack].frames, [&](const snapshot::Place& place) {
      if (!place.module) return false;
      std::optional<bool>& known = system_modules_[static_cast<std::size_t>(*place.module)];
      const std::string& path = snapshot_[*place.module].path;
      if (!known) known = in_system_directory(path) || is_in_every_process(path);
      return *known;
    });
  }

  bool is_in_runtime(const snapshot::Place& place) const {
    return place.module && origin_of_module(snapshot_[*place.module].path) == Origin::standard;
  }

  bool listed(Exemption exemption) const { return exemption == Exemption::none || settings_.list_suppressed; }

  /// The rest is summed up later, since a rule or the baseline may still suppress it.
  void count_exempt(Exemption exemption, const Amount& amount) {
    if (exemption == Exemption::none) return;
    report_.totals.suppressed += amount;
    if (exemption == Exemption::system_helper) helper_findings().leaked += amount;
  }

  HelperFindings& helper_findings() {
    add_once(report_.helpers.processes, index_);
    return report_.helpers;
  }

  const Snapshot& snapshot_;
  const std::vector<snapshot::Group>& groups_;
  const Settings& settings_;
  Report& report_;
  StackSymbolizer& symbolizer_;
  RawFindings& found_;
  ProcessIndex index_;
  bool helper_;
  std::vector<std::optional<bool>> system_modules_;
};

}  // namespace

void gather(const Snapshot& snapshot, const Settings& settings, Report& report, StackSymbolizer& symbolizer,
            RawFindings& found) {
  symbolizer.enter(snapshot);
  Gatherer gatherer(snapshot, settings, report, symbolizer, found);
  gatherer.add_process();
  gatherer.add_leaks();
  gatherer.add_errors();
  gatherer.add_resources();
  if (settings.needs_reachable()) gatherer.add_reachable();
}

void excuse_runtimes(std::span<RawReachable> found, const StackSymbolizer& symbolizer) {
  for (RawReachable& raw : found) {
    const std::string_view variable = raw.variable ? std::string_view(symbolizer[*raw.variable]) : "";
    // The linker copies some of their variables into the program, and all of a static C++ library.
    const bool is_copied = starts_with_any(variable, {"std::", "__gnu_internal::", "environ", "__environ", "tzname"});
    const bool is_open_stream = variable == "_IO_list_all";
    if ((raw.is_made_by_runtime && (raw.is_held_by_runtime || is_copied) && !is_open_stream) ||
        variable.find("emergency_pool") != std::string_view::npos) {
      raw.is_kept = false;
    }
  }
}

}  // namespace bt::report
