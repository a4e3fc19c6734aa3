#include <algorithm>
#include <iterator>
#include <map>
#include <ostream>
#include <unordered_map>

#include "report/model/holders.hpp"
#include "report/printable.hpp"
#include "viewers/samples.hpp"
#include "viewers/viewers.hpp"

namespace bt::viewers {
namespace {

bool is_folded(Measure measure, const report::Report& report) {
  if (is_diff(report)) return measure == Measure::growth;
  return measure == Measure::leaked || (measure == Measure::reachable && report.reachable);
}

/// The format has no escapes.
std::string folded_name(const report::Call& call) {
  std::string name = report::printable(short_function(call));
  std::ranges::replace(name, ';', ':');
  return name;
}

}  // namespace

void write_folded(std::ostream& out, const report::Report& report) {
  report::Calls calls(report.stacks);
  std::unordered_map<const report::Frame*, std::string> names;
  std::map<std::string, std::int64_t> lines;
  std::vector<Sample> samples = samples_of(report);
  std::erase_if(samples, [&](const Sample& sample) { return !is_folded(sample.measure, report); });
  std::ranges::move(profile_samples_of(report), std::back_inserter(samples));
  for (const Sample& sample : samples) {
    std::string line(name(sample.measure));
    std::vector<report::Call> stack = sample.stack ? calls.of(*sample.stack) : std::vector<report::Call>();
    if (!sample.stack) line.append(";").append(unlisted_name);
    std::ranges::reverse(stack);
    for (const report::Call& call : stack) {
      const auto [entry, fresh] = names.try_emplace(call.frame);
      if (fresh) entry->second = folded_name(call);
      line.append(";").append(entry->second);
    }
    lines[std::move(line)] += sample.weight.bytes;
  }
  for (const auto& [line, bytes] : lines) out << line << ' ' << std::to_string(bytes) << '\n';
}

}  // namespace bt::viewers
