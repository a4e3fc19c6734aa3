#include "report/build/apply_rules.hpp"

#include <fmt/core.h>

#include <deque>
#include <filesystem>
#include <map>
#include <numeric>

#include "report/line_reader.hpp"
#include "report/model/origin.hpp"
#include "report/suppressions/rule_matcher.hpp"

namespace bt::report {
namespace {

/// All the rules of a run. A file that many processes name is read once, and its uses are counted together.
class RuleSets {
 public:
  RuleSets(const Settings& settings, std::span<const snapshot::Process* const> processes, Report& report)
      : settings_(settings), report_(report) {
    for (const RuleFile& file : settings.suppressions) {
      const auto [entry, fresh] = files_.try_emplace(identity_of(file.name));
      if (fresh) append(common_, entry->second = enter(file));
    }
    for (const snapshot::Process* process : processes) add_process(*process);
  }

  std::optional<RuleIndex> find(ProcessIndex process, const RuleTarget& target) {
    auto& [numbers, matcher] = *sets_of_processes_[static_cast<std::size_t>(process)];
    const std::optional<std::size_t> found = numbers.empty() ? std::nullopt : matcher.find(target);
    return found ? std::optional(static_cast<RuleIndex>(numbers[*found])) : std::nullopt;
  }

  /// By a resource's path or name.
  std::optional<RuleIndex> find(ProcessIndex process, const std::string& name) {
    auto& [numbers, matcher] = *sets_of_processes_[static_cast<std::size_t>(process)];
    const std::optional<std::size_t> found = matcher.find_lsan(name);
    return found ? std::optional(static_cast<RuleIndex>(numbers[*found])) : std::nullopt;
  }

  bool prints_uses(ProcessIndex process) const { return printing_[static_cast<std::size_t>(process)]; }

 private:
  using Numbers = std::vector<std::size_t>;
  using Sets = std::map<Numbers, RuleMatcher>;

  static void append(Numbers& numbers, const Numbers& more) { numbers.insert(numbers.end(), more.begin(), more.end()); }

  static std::string identity_of(const std::string& path) {
    std::error_code unresolved;
    const std::string real = std::filesystem::weakly_canonical(path, unresolved);
    return unresolved ? path : real;
  }

  Numbers enter(const RuleFile& file) {
    Numbers numbers(file.rules.size());
    std::iota(numbers.begin(), numbers.end(), rules_.size());
    for (const Rule& rule : file.rules) {
      rules_.push_back(rule);
      report_.rules.push_back({file.name, rule.line, rule.name});
    }
    return numbers;
  }

  /// The program has run by now, so a file that is broken costs only its own rules.
  const Numbers& load(const std::string& identity, const std::string& name, const auto& get_text) {
    const auto [entry, fresh] = files_.try_emplace(identity);
    try {
      if (fresh) entry->second = enter(parse_rules(name, get_text()));
    } catch (const InputError& error) {
      report_.notes.push_back({"suppressions", fmt::format("{}. None of its rules was used.", error.what())});
    }
    return entry->second;
  }

  void add_process(const snapshot::Process& process) {
    Numbers numbers = common_;
    const LsanKeys keys = settings_.lsan.with(process.lsan_options);
    if (!keys.suppressions.empty()) {
      const std::string path = locate_suppressions(keys.suppressions, process);
      append(numbers, load(identity_of(path), path, [&] { return read_input(path); }));
    }
    if (!process.suppressions.empty()) {
      const std::string name = fmt::format("{}'s __lsan_default_suppressions", file_name(process.executable));
      append(numbers, load('\0' + process.suppressions, name, [&] { return process.suppressions; }));
    }
    auto set = sets_.find(numbers);
    if (set == sets_.end()) {
      std::vector<const Rule*> rules;
      rules.reserve(numbers.size());
      for (const std::size_t number : numbers) rules.push_back(&rules_[number]);
      set = sets_.try_emplace(numbers, report_.stacks, std::move(rules)).first;
    }
    sets_of_processes_.push_back(set);
    printing_.push_back(keys.print_suppressions);
  }

  const Settings& settings_;
  Report& report_;
  std::deque<Rule> rules_;  ///< Numbered as `Report::rules`.
  std::map<std::string, Numbers> files_;
  Numbers common_;
  Sets sets_;
  std::vector<Sets::iterator> sets_of_processes_;
  std::vector<bool> printing_;
};

}  // namespace

void apply_rules(const Settings& settings, std::span<const snapshot::Process* const> processes,
                 const StackSymbolizer& symbolizer, RawFindings& found, Report& report) {
  RuleSets sets(settings, processes, report);
  const auto use_of = [&](RuleIndex rule, ProcessIndex process) -> RuleUse& {
    RuleUse& use = report.rules[static_cast<std::size_t>(rule)];
    use.printed |= sets.prints_uses(process);
    return use;
  };

  for (RawLeak& leak : found.leaks) {
    if (leak.exemption != Exemption::none) continue;
    if (leak.owner) leak.rule = found.leaks[*leak.owner].rule;
    if (!leak.rule) {
      leak.rule = sets.find(leak.process, {.stack = symbolizer[leak.stack],
                                           .callee = leak.group->allocator,
                                           .owned = leak.owner.has_value(),
                                           .resized = leak.group->resized});
      if (leak.rule) leak.owner.reset();
    }
    if (leak.rule) use_of(*leak.rule, leak.process).leaked += leak.group->amount;
  }
  for (RawResource& resource : found.resources) {
    if (resource.exemption != Exemption::none) continue;
    resource.rule = sets.find(resource.process, resource.seen->what);
    if (!resource.rule) resource.rule = sets.find(resource.process, {symbolizer[resource.stack], NoCallee{}});
    if (resource.rule) ++use_of(*resource.rule, resource.process).resources;
  }
  for (RawReachable& raw : found.reachable) {
    if (!raw.is_kept) continue;
    raw.rule = sets.find(raw.process, {.stack = symbolizer[raw.stack],
                                       .callee = raw.group->allocator,
                                       .reachable = true,
                                       .resized = raw.group->resized});
    if (raw.rule) use_of(*raw.rule, raw.process).kept += raw.group->amount;
  }
  for (RawBadFree& bad : found.bad_frees) {
    if (bad.exemption != Exemption::none) continue;
    bad.rule = sets.find(
        bad.process,
        {.stack = symbolizer[bad.stack.value()], .callee = bad.seen->deallocator, .bad_free = bad.seen->kind});
    if (bad.rule) use_of(*bad.rule, bad.process).bad_frees += bad.count;
  }
  for (RawHeapError& error : found.heap_errors) {
    if (error.exemption != Exemption::none) continue;
    RuleTarget target{.stack = symbolizer[error.allocated.value()], .callee = error.seen->allocator, .accessed = true};
    if (error.seen->exact) target = {.stack = symbolizer[error.stack.value()], .callee = NoCallee{}, .accessed = true};
    error.rule = sets.find(error.process, target);
    if (error.rule) use_of(*error.rule, error.process).heap_errors += error.count;
  }
}

}  // namespace bt::report
