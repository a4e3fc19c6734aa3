#include "report/text/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "report/model/holders.hpp"
#include "report/model/ids.hpp"
#include "report/model/signals.hpp"
#include "report/model/sorting.hpp"
#include "report/text/error_words.hpp"
#include "report/text/processes.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

constexpr std::size_t most_records = 25;
constexpr std::size_t most_rows = 8;  // Of what a leak owns, or of a record's holders.
constexpr std::size_t stack_indent = 4;
constexpr std::size_t label_indent = 2;

Amount sum_of(const auto& records, std::size_t first, const auto& amount_of) {
  Amount sum;
  for (const auto& record : std::span(records).subspan(first)) sum += std::invoke(amount_of, record);
  return sum;
}

/// Adds `rows` to `table`, with `label` in a column before them.
void add_labelled(std::vector<Row>& table, std::string label, std::vector<Row> rows) {
  for (Row& row : rows) {
    row.insert(row.begin(), {std::exchange(label, {})});
    table.push_back(std::move(row));
  }
}

void add_thread(std::vector<Row>& table, const Error& error) {
  if (!error.on_main_thread) table.push_back({{}, {"in thread " + thread_of(error), Tone::faint}});
}

std::string describe_leak(const Leak& leak, const Provenance& made) {
  const Amount& own = leak.blocks.amount;
  const std::string from = made.label.empty() ? "" : " from " + made.label;
  // A snapshot has only the sum, but a new-expression makes one type, so its blocks are of one size.
  const bool one_size =
      own.blocks == 1 || (own.blocks > 0 && own.bytes % own.blocks == 0 && made.has_line && made.label.empty() &&
                          info(leak.blocks.allocator).family == snapshot::Family::new_object);
  const std::string size = one_size ? " of " + in_bytes(own.bytes / own.blocks) : "";
  if (leak.owns.empty()) return in_words(own) + (own.blocks > 1 ? size : "") + from;
  return fmt::format("{}. {}{}{}, which {} {} more", in_bytes(leak.total.bytes), counted(own.blocks, "block"),
                     one_size ? size : " (" + in_bytes(own.bytes) + ")", from, own.blocks == 1 ? "owns" : "own",
                     grouped(leak.total.blocks - own.blocks));
}

/// A row that starts with an amount, whose sizes line up under the largest.
Row amount_row(const Amount& amount, std::uint64_t largest, Row rest) {
  rest.insert(rest.begin(),
              {fmt::format("{:>{}} in {}", in_bytes(amount.bytes), in_bytes(largest).size(), grouped(amount.blocks))});
  return rest;
}

}  // namespace

FindingsWriter::FindingsWriter(Page& page, const Report& report, const TextStyle& style)
    : page_(&page),
      report_(&report),
      stacks_(report.stacks, style),
      id_length_(unique_id_length(report)),
      style_(style) {}

void FindingsWriter::write_heading(std::string_view title, Tone tone, const Record& record, const std::string& text) {
  page_->paragraph();
  page_->line(
      {{std::string(title), tone}, {" " + to_string(record.id).substr(0, id_length_) + ": "}, {text, Tone::strong}});
}

void FindingsWriter::write_processes(std::span<const ProcessIndex> processes) {
  if (processes.size() == 1 && &(*report_)[processes.front()] == sole_command(*report_)) return;
  page_->line({{"  in " + name_processes(*report_, processes), Tone::faint}});
}

void FindingsWriter::write_closing(const Record& finding) {
  write_processes(finding.processes);
  if (!finding.remark.empty()) page_->line({{"  " + finding.remark, Tone::warning}});
}

void FindingsWriter::write_rule(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) page_->line({{line}});
}

void FindingsWriter::write_left_out(const std::string& what) {
  page_->paragraph();
  page_->line({{"Left out: ", Tone::warning}, {what + ". " + style_.how_to_list_all()}});
}

void FindingsWriter::write_leaks() {
  const std::vector<Leak>& leaks = report_->leaks;
  const std::size_t shown = limit_findings(leaks.size(), most_records);
  for (const Leak& leak : std::span(leaks).first(shown)) write(leak);
  if (shown == leaks.size()) return;
  write_left_out(counted(leaks.size() - shown, "more leak") + ", with " + in_words(sum_of(leaks, shown, &Leak::total)));
}

void FindingsWriter::write(const Leak& leak) {
  write_heading(
      "Leak", Tone::bad, leak,
      report_->stacks[leak.blocks.stack].hedge() + describe_leak(leak, stacks_.provenance(leak.blocks.stack)));
  page_->table(stack_indent, stacks_.of(leak.blocks.stack, StackUse::call));
  if (style_.full) {
    write_owned_in_full(leak);
  } else {
    write_owned(leak);
  }
  write_closing(leak);
  if (style_.rule_format) write_rule(rule_for(leak, stacks_.calls(), *style_.rule_format));
}

void FindingsWriter::write_owned(const Leak& leak) {
  // Stacks that differ only in frames that are not shown here share a row.
  struct Part {
    std::string place;
    std::string what;
    Amount amount;
  };
  std::vector<Part> parts;
  std::map<std::pair<std::string, std::string>, std::size_t> numbers;
  for (const Blocks& owned : leak.owns) {
    const Provenance made = stacks_.provenance(owned.stack);
    std::string what = made.label.empty() ? made.source : made.label;
    if (what.empty()) what = info(owned.allocator).name;
    const auto [entry, fresh] = numbers.try_emplace({made.place, what}, parts.size());
    if (fresh) parts.push_back({made.place, what});
    parts[entry->second].amount += owned.amount;
  }
  sort_largest_first(parts, &Part::amount);

  const std::size_t shown = style_.limit(parts.size(), most_rows);
  const Amount rest = sum_of(parts, shown, &Part::amount);
  const std::uint64_t largest = parts.empty() ? 0 : std::max(parts.front().amount.bytes, rest.bytes);
  std::vector<Row> rows;
  for (const Part& part : std::span(parts).first(shown)) {
    rows.push_back(amount_row(part.amount, largest, {{part.place, Tone::place}, {part.what}}));
  }
  if (shown < parts.size()) {
    rows.push_back(amount_row(rest, largest, {{"from " + counted(parts.size() - shown, "more place"), Tone::faint}}));
  }
  std::vector<Row> table;
  add_labelled(table, "owns", std::move(rows));
  page_->table(label_indent, table);
}

void FindingsWriter::write_owned_in_full(const Leak& leak) {
  for (const Blocks& owned : leak.owns) {
    const std::string label = stacks_.provenance(owned.stack).label;
    page_->line({{fmt::format("  owns {} from {}", in_words(owned.amount),
                              label.empty() ? info(owned.allocator).name : label)}});
    page_->table(stack_indent, stacks_.of(owned.stack, StackUse::call));
  }
}

void FindingsWriter::write_all(const auto& records, std::string_view more) {
  const std::size_t shown = limit_findings(records.size(), most_records);
  for (const auto& record : std::span(records).first(shown)) write(record);
  if (shown < records.size()) write_left_out(counted(records.size() - shown, more));
}

void FindingsWriter::write_others() {
  write_all(report_->kept, "more reachable record");
  write_all(report_->resources, "more resource record");
  write_all(report_->bad_frees, "more bad free");
  write_all(report_->heap_errors, "more heap error");
}

void FindingsWriter::write(const Resource& resource) {
  write_heading(title(resource.kind), Tone::bad, resource, describe(resource));
  page_->table(stack_indent, stacks_.of(resource.stack, StackUse::call));
  write_closing(resource);
  if (style_.rule_format) write_rule(rule_for(resource, stacks_.calls()));
}

void FindingsWriter::write(const Reachable& kept) {
  write_held("Still reachable", Tone::bad, kept);
  if (style_.rule_format) write_rule(rule_for(kept, stacks_.calls(), *style_.rule_format));
}

void FindingsWriter::write(const HeapError& error) {
  write_heading(title(error.type.kind), Tone::bad, error, describe(error));
  std::vector<Row> table;
  if (error.type.exact) {
    const bool is_read = error.type.access == snapshot::Access::read;
    add_labelled(table, is_read ? "read" : "written", stacks_.of(error.stack.value(), StackUse::crash));
    add_thread(table, error);
  }
  if (error.freed) add_labelled(table, "freed", stacks_.of(*error.freed, StackUse::first_free));
  add_labelled(table, "allocated", stacks_.of(error.allocated.value(), StackUse::call));
  if (!error.type.exact) {
    if (error.stack) {
      add_labelled(table, "noticed", stacks_.of(*error.stack, StackUse::call));
    } else {
      table.push_back({{"noticed"}, {"(when the whole heap was checked)", Tone::faint}});
    }
    add_thread(table, error);
  }
  page_->table(label_indent, table);
  if (!error.type.exact && style_.hints != Hints::library)
    page_->line({{"  " + std::string(advice_on(error, report_->guarded.has_value())), Tone::faint}});
  write_closing(error);
  if (style_.rule_format) write_rule(rule_for(error, stacks_.calls()));
}

void FindingsWriter::write(const BadFree& bad) {
  write_heading(title(bad.kind), Tone::bad, bad, describe(bad));
  const bool again = bad.kind == snapshot::BadFreeKind::double_free;
  std::vector<Row> table;
  add_labelled(table, again ? "freed again" : "freed", stacks_.of(bad.stack, StackUse::call));
  add_thread(table, bad);
  if (bad.freed) {
    add_labelled(table, "first freed", stacks_.of(*bad.freed, StackUse::first_free));
  } else if (again) {
    table.push_back({{"first freed"}, {"(not recorded)", Tone::faint}});
  }
  if (bad.allocated) add_labelled(table, "allocated", stacks_.of(*bad.allocated, StackUse::call));
  page_->table(label_indent, table);
  write_closing(bad);
  if (style_.rule_format) write_rule(rule_for(bad, stacks_.calls()));
}

void FindingsWriter::write_reachable() {
  if (!report_->reachable) return;
  const std::vector<Reachable>& records = *report_->reachable;
  const std::size_t shown = style_.limit(records.size(), most_records);
  for (const Reachable& record : std::span(records).first(shown)) write_reachable(record);
  if (shown == records.size()) return;
  const Amount rest = sum_of(records, shown, [](const Reachable& record) { return record.blocks.amount; });
  write_left_out(counted(records.size() - shown, "more reachable record") + ", with " + in_words(rest));
}

void FindingsWriter::write_reachable(const Reachable& record) {
  is_attached(*report_) ? write_held("Live", Tone::plain, record) : write_held("Reachable", Tone::good, record);
}

void FindingsWriter::write_held(std::string_view title, Tone tone, const Reachable& record) {
  const std::string label = stacks_.provenance(record.blocks.stack).label;
  write_heading(title, tone, record,
                report_->stacks[record.blocks.stack].hedge() + in_words(record.blocks.amount) +
                    (label.empty() ? "" : " from " + label));
  page_->table(stack_indent, stacks_.of(record.blocks.stack, StackUse::call));

  const std::vector<Holder>& holders = record.holders;
  const std::size_t shown = style_.limit(holders.size(), most_rows);
  for (const Holder& holder : std::span(holders).first(shown)) {
    page_->table(label_indent,
                 {{{"held by"}, {describe_holder(holder)}, {holders.size() > 1 ? in_words(holder.amount) : ""}}});
    page_->table(label_indent, stacks_.of(holder.chains.front()));
  }
  if (shown < holders.size()) {
    page_->table(label_indent, {{{"held by"},
                                 {counted(holders.size() - shown, "more holder"), Tone::faint},
                                 {in_words(sum_of(holders, shown, &Holder::amount))}}});
  }
  write_closing(record);
}

void FindingsWriter::write_crashes() {
  const std::vector<Crash> crashes = crashes_of(*report_);
  const std::size_t shown = style_.limit(crashes.size(), most_records);
  for (const Crash& crash : std::span(crashes).first(shown)) write(crash);
  if (shown < crashes.size()) write_left_out("the stacks of " + counted(crashes.size() - shown, "more signal"));
}

void FindingsWriter::write(const Crash& crash) {
  page_->paragraph();
  page_->line({{std::string(title(crash)), crash.is_fault() ? Tone::bad : Tone::warning},
               {crash.signal ? ": " + signal_name(*crash.signal) : "", Tone::strong},
               {crash.junk_pointer ? ", on " + describe(*crash.junk_pointer) : "", Tone::strong}});
  page_->table(stack_indent, stacks_.of(crash.stack, StackUse::crash));
  write_processes(crash.processes);
}

}  // namespace bt::report
