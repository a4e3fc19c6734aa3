#include "report/baseline/match.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "report/model/function_names.hpp"

namespace bt::report {
namespace {

using Steps = std::span<const Step>;
using Functions = std::span<const std::string>;

class Comparison {
 public:
  Comparison(const CallPath& path, const BaselineEntry& entry, SourceLines& sources)
      : path_(path), entry_(entry), sources_(sources) {}

  std::optional<Match> with_same_names() const {
    const auto [step, function] = std::ranges::mismatch(path_.steps, entry_.functions, {}, &Step::function);
    if (function != entry_.functions.end() || (step != path_.steps.end() && !entry_.truncated)) return std::nullopt;
    return Match{.covered = entry_.functions.size()};
  }

  /// The two may have been cut at different depths, so they are compared up to the last function that they share.
  std::optional<Match> with_tail_calls() const {
    Steps steps = path_.steps;
    Functions functions = entry_.functions;
    while (!steps.empty() && std::ranges::count(functions, steps.back().function) == 0) {
      steps = steps.first(steps.size() - 1);
    }
    if (steps.empty()) return std::nullopt;
    while (functions.back() != steps.back().function) functions = functions.first(functions.size() - 1);
    const std::size_t more_steps = path_.steps.size() - steps.size();
    const std::size_t more_functions = entry_.functions.size() - functions.size();
    const std::size_t covered = entry_.truncated ? steps.size() : path_.steps.size();

    // Past the end of what was kept, nothing can be compared. Most of the entry has to lie before that.
    const bool both_go_on = more_steps > 0 && more_functions > 0;
    if (both_go_on && more_functions * 3 > functions.size()) return std::nullopt;
    if ((more_steps == 0 || entry_.truncated) && path_lacks_some(steps, functions)) {
      return Match{functions.size() - steps.size() + (path_.truncated && !both_go_on ? 0 : more_functions), covered};
    }
    if ((more_functions == 0 || path_.truncated) && entry_lacks_some(steps, functions)) {
      return Match{steps.size() - functions.size() + (entry_.truncated && !both_go_on ? 0 : more_steps), covered};
    }
    return std::nullopt;
  }

  /// A thread's first function can end in a tail call too, and then only the block size can be compared.
  std::optional<Match> with_every_frame_lost() const {
    if (!path_.only_standard || path_.truncated || entry_.truncated || path_.block_size() != entry_.block_size)
      return std::nullopt;
    return Match{entry_.functions.size(), path_.steps.size()};
  }

  /// gcc and linkers keep one of two functions whose code is the same. The caller's line still names the other.
  std::optional<Match> with_folded_functions() const {
    const std::size_t count = entry_.functions.size();
    if (path_.block_size() != entry_.block_size) return std::nullopt;
    if (entry_.truncated ? path_.steps.size() < count : path_.steps.size() != count) return std::nullopt;
    std::size_t differences = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string& seen = path_.steps[i].function;
      if (seen == entry_.functions[i]) continue;
      if (i + 1 == path_.steps.size()) return std::nullopt;
      const Step& caller = path_.steps[i + 1];
      if (!mentions(caller, entry_.functions[i]) || mentions(caller, seen)) return std::nullopt;
      ++differences;
    }
    return Match{differences, count};
  }

 private:
  bool path_lacks_some(Steps steps, Functions functions) const {
    auto next = functions.begin();
    std::vector<Functions> gaps;
    for (const Step& step : steps) {
      const auto found = std::find(next, functions.end(), step.function);
      if (found == functions.end()) return false;
      gaps.emplace_back(next, found);
      next = found + 1;
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (!gaps[i].empty() && calls_directly(steps, i, gaps[i])) return false;
    }
    return true;
  }

  static bool entry_lacks_some(Steps steps, Functions functions) {
    auto next = steps.begin();
    for (const std::string& function : functions) {
      next = std::ranges::find(next, steps.end(), function, &Step::function);
      if (next == steps.end()) return false;
      ++next;
    }
    return true;
  }

  /// Whether the source shows that no function of `gap` was lost inside this step's call.
  bool calls_directly(Steps steps, std::size_t index, Functions gap) const {
    const Step& step = steps[index];
    // A constructor, an operator or a lambda can be called without being named.
    const auto may_be_called = [&](const std::string& function) {
      const std::string_view name = own_name(function);
      return mentions(step, function) || starts_with_any(name, {"operator", "{", "(", "~"}) ||
             function.ends_with(std::string(name) + "::" + std::string(name));
    };
    if (std::ranges::any_of(gap, may_be_called)) return false;
    if (index > 0) return mentions(step, steps[index - 1].function);
    return path_.kind == FindingKind(snapshot::Family::malloc) &&
           (mentions(step, "malloc") || mentions(step, "calloc"));
  }

  bool mentions(const Step& step, std::string_view function) const {
    return has_word(sources_.at(step.frame->file, step.frame->line), own_name(function));
  }

  const CallPath& path_;
  const BaselineEntry& entry_;
  SourceLines& sources_;
};

}  // namespace

std::optional<Match> match(const CallPath& path, const BaselineEntry& entry, SourceLines& sources) {
  if (path.kind != entry.kind) return std::nullopt;
  const Comparison comparison(path, entry, sources);
  std::optional<Match> found = comparison.with_same_names();
  if (!found) found = comparison.with_tail_calls();
  if (!found) found = comparison.with_every_frame_lost();
  return found ? found : comparison.with_folded_functions();
}

}  // namespace bt::report
