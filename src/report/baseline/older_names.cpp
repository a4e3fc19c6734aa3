#include "report/baseline/older_names.hpp"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "report/model/function_names.hpp"
#include "symbols/demangle.hpp"

namespace bt::report {

std::vector<BaselineEntry> with_current_names(std::vector<BaselineEntry> entries, const std::vector<CallPath>& paths) {
  std::set<std::string_view> in_use;
  std::set<std::pair<std::string_view, std::string_view>> symbols;
  for (const CallPath& path : paths) {
    for (const Step& step : path.steps) {
      in_use.insert(step.function);
      if (symbols::is_mangled(step.frame->linkage_name)) symbols.emplace(step.frame->linkage_name, step.function);
    }
  }
  std::map<std::string, std::string_view> current;
  for (const auto& [symbol, name] : symbols) {
    current[bare_name(symbol)] = name;
    const std::string in_full = symbols::demangle_in_full(symbol).value_or("");
    if (in_full.find(" requires ") != std::string::npos) current[bare_name(in_full)] = name;
  }
  for (BaselineEntry& entry : entries) {
    for (std::string& function : entry.functions) {
      const auto renamed = current.find(function);
      if (renamed != current.end() && !in_use.contains(function)) function = renamed->second;
    }
  }
  return entries;
}

void fall_back_to_outlines(const std::vector<BaselineEntry>& entries, std::vector<CallPath>& paths) {
  using Key = std::pair<FindingKind, std::vector<std::string>>;
  std::set<Key> known;
  for (const BaselineEntry& entry : entries) known.emplace(entry.kind, entry.functions);
  std::set<Key> unmatched = known;
  for (const CallPath& path : paths) unmatched.erase({path.kind, path.entry().functions});
  for (CallPath& path : paths) {
    if (known.contains({path.kind, path.entry().functions})) continue;
    if (unmatched.contains({path.kind, path.outline_functions()})) path.steps = path.outline;
  }
}

}  // namespace bt::report
