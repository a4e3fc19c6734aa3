#include "report/formats/finding_summary.hpp"

#include <algorithm>
#include <sstream>

#include "report/text/findings.hpp"

namespace bt::report {
namespace {

FindingSummary outline_of(const Leak& leak) {
  return {.stack = leak.blocks.stack, .kind = "leak", .events = {{"allocated", leak.blocks.stack}}};
}

FindingSummary outline_of(const BadFree& bad) {
  return {.stack = bad.stack,
          .kind = name(bad.kind),
          .events = {{"freed", bad.stack}, {"first freed", bad.freed}, {"allocated", bad.allocated}}};
}

FindingSummary outline_of(const HeapError& error) {
  return {.stack = error.naming_stack(),
          .kind = name(error.type.kind),
          .events = {{error.type.exact ? name(error.type.access) : "noticed", error.stack},
                     {"freed", error.freed},
                     {"allocated", error.allocated}},
          .is_access = error.type.exact};
}

FindingSummary outline_of(const Resource& resource) {
  return {.stack = resource.stack, .kind = name(resource.kind), .events = {{"made", resource.stack}}};
}

FindingSummary outline_of(const Reachable& kept) {
  return {.stack = kept.blocks.stack, .kind = "reachable", .events = {{"allocated", kept.blocks.stack}}};
}

}  // namespace

void for_each_summary(const Report& report, const std::function<void(const FindingSummary&)>& visit) {
  std::ostringstream out;
  Page page(out, /*colour=*/false);
  FindingsWriter writer(page, report, {});
  Calls all_calls(report.stacks);
  for_each_finding(report, [&](const auto& finding) {
    FindingSummary summary = outline_of(finding);
    out.str({});
    writer.write(finding);
    summary.record = &finding;
    summary.text = out.view().substr(out.view().find_first_not_of('\n'));
    summary.function = "(no stack)";
    if (const std::vector<Call> calls = all_calls.of(summary.stack); !calls.empty()) {
      const Call call = std::ranges::max(calls, {}, &Call::origin);
      summary.function = call.frame->function.empty() ? call.module_name : brief_name(call);
    }
    visit(summary);
  });
}

}  // namespace bt::report
