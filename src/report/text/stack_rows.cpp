#include "report/text/stack_rows.hpp"

#include <fmt/core.h>

#include "report/model/folding.hpp"
#include "report/model/holders.hpp"
#include "report/printable.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

constexpr std::size_t longest_function = 60;
constexpr std::size_t longest_source = 80;

Row remark(const std::string& text) { return {{"... " + text, Tone::faint}}; }

Row folded_row(std::span<const Call> calls) {
  const std::string label = entry_label(calls);
  return remark(counted(calls.size(), "frame") + " in " +
                (label.empty() ? "backtrack" : clipped(label, longest_function)));
}

}  // namespace

std::string StackRows::place_of(const Call& call) const { return full_ ? full_place(call) : short_place(call); }

std::string StackRows::source_of(const Call& call) {
  return clipped(sources_.at(call.frame->file, call.frame->line), longest_source);
}

Row StackRows::row_of(const Call& call, Tone tone) {
  const std::string& function = call.frame->function;
  Span name{full_ ? function : clipped(brief_name(call), longest_function), tone};
  if (function.empty()) name = {call.address->module ? "(no name)" : "(generated code)", Tone::faint};
  if (full_ && call.frame->inlined) name.text += " (inlined)";
  return {std::move(name), {place_of(call), Tone::place}, {source_of(call)}};
}

std::vector<Row> StackRows::of(StackId id, StackUse use) {
  const std::vector<Call> calls = calls_.of(id);
  if (calls.empty()) return {{{"(no stack was recorded)", Tone::faint}}};

  std::vector<Row> rows;
  bool is_cut = (*stacks_)[id].truncated;
  if (full_) {
    for (const Call& call : calls)
      rows.push_back(row_of(call, call.origin == Origin::user ? Tone::strong : Tone::plain));
  } else {
    const FoldedStack folded = fold(calls);
    is_cut = !folded.starts_in_test && is_cut_short((*stacks_)[id], calls);
    if (use == StackUse::crash && !folded.inner.empty()) rows.push_back(folded_row(folded.inner));
    for (const Run& run : folded.runs) {
      switch (run.kind) {
        case Run::Kind::shown:
          rows.push_back(row_of(run.calls.front(), &run == &folded.runs.front() ? Tone::strong : Tone::plain));
          break;
        case Run::Kind::repeated:
          rows.push_back(remark(fmt::format("{} more times", grouped(run.calls.size()))));
          break;
        case Run::Kind::folded:
          rows.push_back(folded_row(run.calls));
          break;
      }
    }
  }

  if ((*stacks_)[id].has_only_caller()) {
    rows.push_back(remark("callers not sampled"));
  } else if (is_cut && !calls.back().address->module) {
    rows.push_back(remark("cut here, in generated code"));  // Which most likely has no unwind table.
  } else if (is_cut) {
    const std::string_view option = use == StackUse::first_free ? "--free-depth" : "--depth";
    rows.push_back(remark(hints_ == Hints::library ? "cut here" : fmt::format("cut here ({} keeps more)", option)));
  }
  return rows;
}

Provenance StackRows::provenance(StackId id) {
  const std::vector<Call> calls = calls_.of(id);
  if (calls.empty()) return {.place = "(no stack)"};
  const FoldedStack folded = fold(calls);
  const Call& call = folded.runs.front().calls.front();
  const bool has_line = call.frame->line != 0;
  // A stack that was cut before it left the standard library still says what its blocks are.
  const bool all_standard = call.origin == Origin::standard;
  return {
      .label = clipped(block_label(all_standard && is_cut_short((*stacks_)[id], calls) ? calls : folded.inner),
                       longest_function),
      .place = has_line || call.frame->function.empty() ? place_of(call) : clipped(brief_name(call), longest_function),
      .source = source_of(call),
      .has_line = has_line};
}

std::vector<Row> StackRows::of(const Chain& chain) {
  std::vector<Row> rows;
  for (const StackId link : chain.links) {
    const Landmark made = landmark_of(calls_, link);
    rows.push_back({{rows.empty() ? "through" : ""},
                    {clipped(made.function, longest_function)},
                    {made.place, Tone::place},
                    {clipped(made.label, longest_function)}});
  }
  return rows;
}

}  // namespace bt::report
