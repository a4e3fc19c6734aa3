#include "viewers/html/tables.hpp"

#include <utility>

#include "report/model/folding.hpp"
#include "report/model/holders.hpp"
#include "report/printable.hpp"

namespace bt::viewers::html {
namespace {

using report::Call;

/// The runs of calls that the text gives no row each, as a kind, a first call, a count, and what was entered.
json folds_of(std::span<const Call> calls, const report::FoldedStack& folded) {
  json folds = json::array();
  const auto add = [&](std::string_view kind, std::span<const Call> run, const std::string& entry = {}) {
    if (!run.empty()) folds.push_back({kind, run.data() - calls.data(), run.size(), report::printable(entry)});
  };
  add("inner", folded.inner, entry_label(folded.inner));
  std::size_t covered = folded.inner.size();
  for (const report::Run& run : folded.runs) {
    if (run.kind == report::Run::Kind::folded) add("library", run.calls, entry_label(run.calls));
    if (run.kind == report::Run::Kind::repeated) add("repeated", run.calls);
    covered += run.calls.size();
  }
  add("outer", calls.subspan(covered));
  return folds;
}

}  // namespace

json Tables::frame_row(const Call& call) {
  constexpr std::size_t longest_source = 160;
  const report::Frame& frame = *call.frame;
  return {{"name", report::printable(short_function(call))},
          {"signature", report::printable(frame.function)},
          {"key", functions_.number_of(call)},
          {"place", report::printable(short_place(call))},
          {"path", report::printable(full_place(call))},
          {"source", report::printable(report::clipped(sources_.at(frame.file, frame.line), longest_source))},
          {"isGenerated", !call.address->module},
          {"isLibrary", call.origin == report::Origin::standard}};
}

json Tables::stack_row(report::StackId id) {
  const std::vector<Call> calls = calls_.of(id);
  const report::FoldedStack folded = fold(calls);
  const report::Landmark made = landmark_of(calls_, id);
  const auto number_of = [&](const Call& call) {
    return frame_table_.number_of(call.frame, [&] { return frame_row(call); });
  };
  return json::array({list_of(calls, number_of), folds_of(calls, folded), made.depth, report::printable(made.label),
                      !calls.empty() && !folded.starts_in_test && is_cut_short((*stacks_)[id], calls),
                      (*stacks_)[id].has_only_caller()});
}

json Tables::stack(std::optional<report::StackId> id) {
  return id ? json(stack_table_.number_of(*id, [&] { return stack_row(*id); })) : json();
}

json Tables::chain(std::span<const report::StackId> links) {
  return list_of(links, [&](report::StackId link) { return stack(link); });
}

std::size_t Tables::holder(const std::string& words) {
  return holder_table_.number_of(words, [&] { return report::printable(words); });
}

json Tables::text(std::string_view paragraph) {
  return list_of(lines_of(paragraph),
                 [&](std::string_view line) { return line_table_.number_of(std::string(line), [&] { return line; }); });
}

void Tables::move_into(json& data) && {
  data["frames"] = std::move(frame_table_.rows);
  data["stacks"] = std::move(stack_table_.rows);
  data["holders"] = std::move(holder_table_.rows);
  data["lines"] = std::move(line_table_.rows);
}

}  // namespace bt::viewers::html
