// Baselines, which are then written again and held against a leak. Seed it with tests/gate/version-1.baseline.
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "report/baseline/apply.hpp"
#include "report/line_reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace bt::report;
  std::optional<Baseline> baseline;
  try {
    baseline = parse_baseline("known", {reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;
  }
  const std::string text = format_baseline(baseline->entries);
  if (format_baseline(parse_baseline("again", text).entries) != text) std::abort();

  Report report;
  report.stacks = {
      .modules = {{"/absent/app"}},
      .addresses = {{ModuleId{}, 1, {{"row", "row", "a.c", 1, 0, true}, {"table()", "_Z5tablev", "a.c", 2}}},
                    {ModuleId{}, 2, {{"main", "main", "a.c", 3}}}},
      .stacks = {{{AddressId{0}, AddressId{1}}}}};
  report.leaks.push_back({{}, {.amount = {64, 2}}, {}, {}, {64, 2}});
  baseline_entries(report, true, baseline);
  apply_baseline(*baseline, 50, report);
  return 0;
}
