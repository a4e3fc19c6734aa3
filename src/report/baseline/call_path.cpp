// Users keep baselines in their repositories: a change to how steps are named needs a new version of the format.
#include "report/baseline/call_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "report/line_reader.hpp"
#include "report/model/function_names.hpp"
#include "report/model/origin.hpp"
#include "report/printable.hpp"

namespace bt::report {
namespace {

/// Empty for glue that only one compiler has.
std::string portable_name(const Call& call) {
  if (call.frame->function.empty()) {
    const std::string_view module = file_name(call.module);
    const std::size_t version = module.find(".so.");
    if (module.empty()) return "(generated code)";
    return printable(fmt::format("({})", version == std::string_view::npos ? module : module.substr(0, version + 3)));
  }
  const std::string name = bare_name(call.frame->function);
  if (starts_with_any(name, {"_GLOBAL__sub_I_", "__static_initialization_and_destruction_", "__cxx_global_var_init"})) {
    return "(static initializer)";
  }
  if (name.ends_with("{lambda}::_FUN") || name.ends_with("{lambda}::__invoke")) return {};
  return std::string(trimmed(printable(name)));
}

/// Overloads share a name, but do not recurse. An inlined copy of a function may lack its parameters.
bool is_same_function(const Step& step, const std::string& name, const Frame& frame) {
  const auto has_parameters = [](const Frame& one) { return one.function.find('(') != std::string::npos; };
  return step.function == name &&
         (step.frame->function == frame.function || !has_parameters(*step.frame) || !has_parameters(frame));
}

class TrailMaker {
 public:
  explicit TrailMaker(const Stacks& stacks) : stacks_(stacks), calls_(stacks) {}

  Trail make(FindingKind kind, StackId stack, Record& record, Amount amount) {
    const std::vector<Call> calls = calls_.of(stack);
    Trail trail{.kind = kind, .open = is_cut_short(stacks_[stack], calls), .records = {&record}, .amount = amount};
    // A library's frames vary with its version and with whether its debug file is installed.
    const Origin nearest = calls.empty() ? Origin::user : std::ranges::max(calls, {}, &Call::origin).origin;
    trail.only_standard = nearest == Origin::standard;
    for (const Call& call : calls) {
      if (call.origin == nearest) add_step(trail.steps, call);
    }
    static const Frame no_frame;
    if (trail.steps.empty()) trail.steps.push_back({"(no stack)", "", &no_frame});
    return trail;
  }

 private:
  void add_step(std::vector<Step>& steps, const Call& call) {
    const Frame& frame = *call.frame;
    const auto [entry, fresh] = names_.try_emplace(&frame);
    if (fresh) entry->second = portable_name(call);
    const std::string& name = entry->second;
    if (name.empty()) return;

    std::string place;
    if (!frame.file.empty()) {
      place = fmt::format("{}:{}", frame.file, frame.line);
    } else if (call.site->module) {
      place = fmt::format("+{:x};", call.site->offset);
    }
    const auto earlier =
        std::ranges::find_if(steps, [&](const Step& step) { return is_same_function(step, name, frame); });
    if (earlier == steps.end()) {
      steps.push_back({name, std::move(place), &frame});
    } else if (frame.function.empty() && earlier->place.find(place) == std::string::npos) {
      earlier->place += place;  // A stripped module is one step, however many of its functions there are.
    }
  }

  const Stacks& stacks_;
  Calls calls_;
  std::unordered_map<const Frame*, std::string> names_;
};

/// A stack that was cut, as in deep recursion, is taken for a longer one that starts alike.
std::vector<Trail> join_cut_trails(std::vector<Trail> trails) {
  std::map<std::string, Trail> sorted;
  for (Trail& trail : trails) {
    std::string key = trail.key(trail.steps.size());
    sorted.emplace(std::move(key), std::move(trail));
  }
  trails.clear();
  for (auto entry = sorted.begin(); entry != sorted.end(); ++entry) {
    const auto next = std::next(entry);
    if (entry->second.open && next != sorted.end() && next->first.starts_with(entry->first)) {
      next->second.absorb(entry->second);
    } else {
      trails.push_back(std::move(entry->second));
    }
  }
  return trails;
}

bool earlier_in_source(const Trail& left, const Trail& right) {
  const auto place = [](const Step& step) { return std::tie(step.frame->file, step.frame->line, step.place); };
  return std::ranges::lexicographical_compare(left.steps, right.steps, {}, place, place);
}

}  // namespace

std::string Trail::key(std::size_t count) const {
  std::string text = heading({.kind = kind}) + '\n';
  for (std::size_t i = 0; i < std::min(count, steps.size()); ++i) {
    text.append(steps[i].function).append("\t").append(steps[i].place).append("\n");
  }
  return text;
}

BaselineEntry Trail::entry() const {
  BaselineEntry entry{.kind = kind, .open = open || steps.size() > functions_in_entry, .block_size = block_size()};
  for (std::size_t i = 0; i < std::min(functions_in_entry, steps.size()); ++i) {
    entry.functions.push_back(steps[i].function);
  }
  return entry;
}

void Trail::absorb(const Trail& other) {
  records.insert(records.end(), other.records.begin(), other.records.end());
  amount += other.amount;
}

std::vector<Trail> merge_trails(std::vector<Trail> trails, const std::function<std::size_t(const Trail&)>& length) {
  std::vector<Trail> merged;
  std::unordered_map<std::string, std::size_t> numbers;
  for (Trail& trail : trails) {
    const std::size_t count = length(trail);
    const auto [entry, fresh] = numbers.try_emplace(trail.key(count), merged.size());
    if (fresh) {
      merged.push_back(std::move(trail));
      continue;
    }
    Trail& first = merged[entry->second];
    first.absorb(trail);
    if (first.steps.size() <= count) first.open |= trail.open || trail.steps.size() > count;
  }
  return merged;
}

std::vector<Trail> trails_of(Report& report) {
  TrailMaker maker(report.stacks);
  std::vector<Trail> trails;
  for (Leak& leak : report.leaks) {
    if (!leak.suppressed_by.empty()) continue;
    trails.push_back(maker.make(info(leak.blocks.allocator).family, leak.blocks.stack, leak, leak.blocks.amount));
  }
  for (BadFree& bad : report.bad_frees) {
    if (bad.suppressed_by.empty()) trails.push_back(maker.make(bad.kind, bad.stack, bad, {}));
  }
  trails = join_cut_trails(merge_trails(std::move(trails), [](const Trail& trail) { return trail.steps.size(); }));
  std::ranges::sort(trails, earlier_in_source);
  return trails;
}

}  // namespace bt::report
