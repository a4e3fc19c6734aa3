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

/// A name that is the same with every compiler. Empty for a thunk that only one compiler has.
std::string portable_name(const Call& call) {
  if (!call.address->module) return "(generated code)";
  if (call.frame->function.empty()) {
    const std::string_view module = file_name(call.module);
    const std::size_t version = module.find(".so.");
    return printable(fmt::format("({})", version == std::string_view::npos ? module : module.substr(0, version + 3)));
  }
  const std::string name = lasting_name(call);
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

class CallPathMaker {
 public:
  explicit CallPathMaker(const Stacks& stacks) : stacks_(stacks), calls_(stacks) {}

  CallPath make(FindingKind kind, StackId stack, Record& record, Amount amount) {
    const std::vector<Call> calls = calls_.of(stack);
    CallPath path{
        .kind = kind, .truncated = is_cut_short(stacks_[stack], calls), .records = {&record}, .amount = amount};
    path.only_standard = !calls.empty() && std::ranges::max(calls, {}, &Call::origin).origin == Origin::standard;
    path.steps = steps_of(calls);
    if (std::ranges::any_of(calls, [](const Call& call) { return call.frame->inlined; }))
      path.outline = outline_of(calls);
    static const Frame no_frame;
    if (path.steps.empty()) path.steps.push_back({"(no stack)", "", &no_frame});
    return path;
  }

 private:
  /// A library's frames vary with its version and with whether its debug file is installed.
  std::vector<Step> steps_of(std::span<const Call> calls, bool is_outline = false) {
    std::vector<Step> steps;
    const Origin nearest = calls.empty() ? Origin::user : std::ranges::max(calls, {}, &Call::origin).origin;
    for (const Call& call : calls) {
      if (call.origin == nearest) add_step(steps, call, is_outline ? call.address->frames.front() : *call.frame);
    }
    return steps;
  }

  /// Without its .dwo file, an address has its outermost function, and the line of its innermost.
  std::vector<Step> outline_of(std::vector<Call> calls) {
    std::erase_if(calls, [](const Call& call) { return call.frame->inlined; });
    for (Call& call : calls) {
      if (call.address->frames.size() == 1) continue;
      const Frame seen{call.frame->function, call.frame->linkage_name, call.address->frames.front().file};
      call.origin = origin_of_frame(seen, origin_of_module(call.module));
    }
    return steps_of(calls, true);
  }

  void add_step(std::vector<Step>& steps, const Call& call, const Frame& source) {
    const Frame& frame = *call.frame;
    const auto [entry, fresh] = names_.try_emplace(&frame);
    if (fresh) entry->second = portable_name(call);
    const std::string& name = entry->second;
    if (name.empty()) return;

    std::string place;
    if (!source.file.empty()) {
      place = fmt::format("{}:{}", source.file, source.line);
    } else if (call.address->module) {
      place = fmt::format("+{:x};", call.address->offset);
    }
    const auto earlier = std::ranges::find_if(steps, [&](const Step& step) {
      return call.address->module ? is_same_function(step, name, frame) : step.function == name;
    });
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

/// A truncated path, as from deep recursion, is merged into a longer one that starts with the same steps.
std::vector<CallPath> join_cut_paths(std::vector<CallPath> paths) {
  std::map<std::string, CallPath> sorted;
  for (CallPath& path : paths) {
    std::string key = path.key(path.steps.size());
    sorted.emplace(std::move(key), std::move(path));
  }
  paths.clear();
  for (auto entry = sorted.begin(); entry != sorted.end(); ++entry) {
    const auto next = std::next(entry);
    if (entry->second.truncated && next != sorted.end() && next->first.starts_with(entry->first)) {
      next->second.absorb(entry->second);
    } else {
      paths.push_back(std::move(entry->second));
    }
  }
  return paths;
}

bool earlier_in_source(const CallPath& left, const CallPath& right) {
  const auto place = [](const Step& step) { return std::tie(step.frame->file, step.frame->line, step.place); };
  return std::ranges::lexicographical_compare(left.steps, right.steps, {}, place, place);
}

}  // namespace

std::string CallPath::key(std::size_t count) const {
  std::string text = heading({.kind = kind}) + '\n';
  for (std::size_t i = 0; i < std::min(count, steps.size()); ++i) {
    text.append(steps[i].function).append("\t").append(steps[i].place).append("\n");
  }
  return text;
}

BaselineEntry CallPath::entry() const {
  BaselineEntry entry{
      .kind = kind, .truncated = truncated || steps.size() > functions_in_entry, .block_size = block_size()};
  for (std::size_t i = 0; i < std::min(functions_in_entry, steps.size()); ++i) {
    entry.functions.push_back(steps[i].function);
  }
  return entry;
}

std::vector<std::string> CallPath::outline_functions() const { return CallPath{.steps = outline}.entry().functions; }

void CallPath::absorb(const CallPath& other) {
  all_blocks += other.all_blocks;
  records.insert(records.end(), other.records.begin(), other.records.end());
  amount += other.amount;
}

std::vector<CallPath> merge_paths(std::vector<CallPath> paths,
                                  const std::function<std::size_t(const CallPath&)>& length) {
  std::vector<CallPath> merged;
  std::unordered_map<std::string, std::size_t> numbers;
  for (CallPath& path : paths) {
    const std::size_t count = length(path);
    const auto [entry, fresh] = numbers.try_emplace(path.key(count), merged.size());
    if (fresh) {
      merged.push_back(std::move(path));
      continue;
    }
    CallPath& first = merged[entry->second];
    first.absorb(path);
    if (first.steps.size() <= count) first.truncated |= path.truncated || path.steps.size() > count;
  }
  return merged;
}

std::vector<CallPath> call_paths_of(Report& report) {
  CallPathMaker maker(report.stacks);
  std::vector<CallPath> paths;
  for (Leak& leak : report.leaks) {
    if (!leak.suppressed_by.empty()) continue;
    paths.push_back(maker.make(info(leak.blocks.allocator).family, leak.blocks.stack, leak, leak.blocks.amount));
    paths.back().all_blocks = leak.total.blocks;
  }
  for (BadFree& bad : report.bad_frees) {
    if (bad.suppressed_by.empty()) paths.push_back(maker.make(bad.kind, bad.stack, bad, {}));
  }
  for (HeapError& error : report.heap_errors) {
    if (error.suppressed_by.empty()) paths.push_back(maker.make(error.type, error.naming_stack(), error, {}));
  }
  for (Resource& resource : report.resources) {
    if (resource.suppressed_by.empty()) paths.push_back(maker.make(resource.kind, resource.stack, resource, {}));
  }
  for (Reachable& record : report.kept) {
    if (record.suppressed_by.empty()) paths.push_back(maker.make(Kept{}, record.blocks.stack, record, {}));
  }
  paths = join_cut_paths(merge_paths(std::move(paths), [](const CallPath& path) { return path.steps.size(); }));
  std::ranges::sort(paths, earlier_in_source);
  return paths;
}

}  // namespace bt::report
