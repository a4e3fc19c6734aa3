#include "report/formats/finding_summary.hpp"

#include <algorithm>
#include <sstream>

#include "report/model/function_names.hpp"
#include "report/text/findings.hpp"

namespace bt::report {

void for_each_summary(const Report& report, const std::function<void(const FindingSummary&)>& visit) {
  std::ostringstream out;
  Page page(out, /*colour=*/false);
  FindingsWriter writer(page, report, {});
  Calls all_calls(report.stacks);
  const auto finish = [&](FindingSummary summary, const auto& finding) {
    out.str({});
    writer.write(finding);
    summary.record = &finding;
    summary.text = out.view().substr(out.view().find_first_not_of('\n'));
    summary.function = "(no stack)";
    if (const std::vector<Call> calls = all_calls.of(summary.stack); !calls.empty()) {
      const Call call = std::ranges::max(calls, {}, &Call::origin);
      summary.function = call.frame->function.empty() ? file_name(call.module) : short_name(call.frame->function);
    }
    visit(summary);
  };
  for (const Leak& leak : report.leaks) finish({.leak = &leak, .stack = leak.blocks.stack, .kind = "leak"}, leak);
  for (const BadFree& bad : report.bad_frees)
    finish({.bad_free = &bad, .stack = bad.stack, .kind = name(bad.kind)}, bad);
}

}  // namespace bt::report
