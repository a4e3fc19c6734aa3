#include "viewers/html/page_data.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "growth/diff_text.hpp"
#include "report/model/ids.hpp"
#include "report/printable.hpp"
#include "report/text.hpp"
#include "report/text/suppressed.hpp"
#include "viewers/html/process_data.hpp"
#include "viewers/html/record_data.hpp"
#include "viewers/samples.hpp"

namespace bt::viewers::html {
namespace {

/// The lines with which the text ends, from `backtrack: ` on.
json summary_data(const report::Report& report) {
  constexpr std::string_view opening = "\nbacktrack: ";
  std::ostringstream out;
  out << '\n';
  is_diff(report) ? growth::write_diff_text(out, report, {}) : report::write_text(out, report, {});
  return lines_of(out.view().substr(out.view().rfind(opening) + opening.size()));
}

/// What the text says of suppressions, and of the baseline's stale entries.
json rules_data(const report::Report& report) {
  std::ostringstream out;
  report::Page page(out, /*colour=*/false);
  write_rule_uses(page, report, {});
  write_stale_entries(page, report, /*full=*/true);
  return lines_of(out.view());
}

/// Every C++ program ends with some, so they are put before the reader only where they are likely to be the point.
bool shows_reachable(const report::Report& report) {
  return report.reachable || report.change || is_attached(report) ||
         std::ranges::any_of(report.processes,
                             [](const report::Process& one) { return one.running && !one.unchecked; });
}

json sample_data(const Sample& sample, Tables& tables) {
  json amount = tables.amount_at(sample.stack, sample.weight);
  if (sample.measure != Measure::growth) amount.erase("isChange");
  return json::array({name(sample.measure), tables.stack(sample.stack), std::move(amount),
                      sample.holder.empty() ? json() : json(tables.holder(sample.holder)), tables.chain(sample.chain)});
}

json moment_data(const report::Moment& moment) {
  return {{"time", moment.time / 1'000'000}, {"leaked", moment.leaked.bytes}, {"reachable", moment.reachable.bytes}};
}

json change_data(const report::Change& change, bool is_sampled, RecordData& records) {
  json data{{"grown", amount_data(change.grown, is_sampled)}, {"net", amount_data(change.net)}};
  data["moments"] = list_of(change.moments, moment_data);
  data["sites"] = list_of(change.reachable, [&](const auto& site) { return records.of_growth(site, "Growth"); });
  data["leaks"] = list_of(change.leaks, [&](const auto& site) { return records.of_growth(site, "Leak"); });
  data["resources"] = list_of(change.resources, [&](const auto& growth) { return records.of_growth(growth); });
  return data;
}

/// Those that fail the run, and those that are excused.
json findings_data(const report::Report& report, RecordData& records) {
  json findings = json::array();
  const auto add = [&](const auto& finding) { findings.push_back(records.of(finding)); };
  for_each_finding(report, add);
  for_each_finding(report.suppressed, add);
  return findings;
}

}  // namespace

std::string page_data(const report::Report& report) {
  Tables tables(report.stacks);
  RecordData records(report, tables);
  json data{{"hasFindings", report.verdict == report::Verdict::findings},
            {"isIncomplete", is_incomplete(report)},
            {"isDiff", is_diff(report)},
            {"isAttached", is_attached(report)},
            {"showsReachable", shows_reachable(report)},
            {"idLength", unique_id_length(report)},
            {"allReachable", amount_data(report.totals.reachable)}};
  data["summary"] = summary_data(report);
  data["rules"] = rules_data(report);
  data["notes"] = list_of(report.notes, [](const report::Note& note) { return report::printable(note.text); });
  data["processes"] = processes_data(report, tables);
  std::size_t crashes = 0;
  data["crashes"] = list_of(crashes_of(report), [&](const auto& crash) { return records.of_crash(crash, ++crashes); });
  data["findings"] = findings_data(report, records);
  data["reachable"] = list_of(all_reachable(report), [&](const auto& record) { return records.of_reachable(record); });
  data["samples"] = list_of(samples_of(report), [&](const Sample& sample) { return sample_data(sample, tables); });
  if (report.change) data["change"] = change_data(*report.change, is_sampled(report), records);
  std::move(tables).move_into(data);
  return data.dump();
}

}  // namespace bt::viewers::html
