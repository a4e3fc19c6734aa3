#include "viewers/html/record_data.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "growth/words.hpp"
#include "report/model/holders.hpp"
#include "report/model/ids.hpp"
#include "report/printable.hpp"
#include "report/text/error_words.hpp"
#include "report/text/processes.hpp"
#include "report/words.hpp"

namespace bt::viewers::html {
namespace {

using report::StackUse;

/// A change is of the report's first process.
constexpr std::array changed_process{report::ProcessIndex{}};

json in_thread(json event, const report::Error& error) {
  if (!error.on_main_thread) event["thread"] = report::printable(thread_of(error));
  return event;
}

/// `remark` stands in for the event's stack, if it has none.
json or_else(json event, std::string_view remark) {
  event["instead"] = remark;
  return event;
}

std::string describe_growth(const report::Growth& site, const std::string& label) {
  const report::Amount& now = site.blocks.amount;
  const std::string from = label.empty() ? "" : " from " + label;
  if (site.blocks.allocator != snapshot::Allocator::mmap)
    return fmt::format("{}{}, now {}", growth::in_words(site.growth), from, report::in_words(now));
  return fmt::format("{} B resident{}, now {} in {}", growth::with_sign(site.growth.bytes), from,
                     report::in_bytes(now.bytes), report::counted(now.blocks, "mapping"));
}

}  // namespace

RecordData::RecordData(const report::Report& report, Tables& tables)
    : report_(&report),
      tables_(&tables),
      id_length_(unique_id_length(report)),
      writer_(page_, report, {}),
      rows_(report.stacks, {}) {}

json RecordData::outline(std::string_view family, std::string_view title, report::StackId site,
                         std::span<const report::ProcessIndex> processes) {
  json data{{"family", family}, {"title", title}};
  data["site"] = tables_->stack(site);
  data["processes"] = processes;
  data["text"] = tables_->text(paragraph_.view());
  paragraph_.str({});
  if (report_->processes.size() > 1) data["where"] = report::printable(name_processes(*report_, processes));
  return data;
}

json RecordData::outline(std::string_view family, std::string_view title, report::StackId site,
                         const report::Record& record) {
  json data = outline(family, title, site, record.processes);
  data["id"] = to_string(record.id);
  if (!record.remark.empty()) data["remark"] = report::printable(record.remark);
  if (!record.suppressed_by.empty()) {
    data["excuse"] = record.suppressed_by;
    data["excusedBecause"] = report::printable(why_excused(record));
  }
  return data;
}

std::string RecordData::why_excused(const report::Record& record) const {
  if (record.rule) {
    const report::RuleUse& rule = report_->rules[static_cast<std::size_t>(*record.rule)];
    return fmt::format("Suppressed by {}:{}: {}", rule.file, rule.line, rule.name);
  }
  if (record.suppressed_by == report::suppressed_by::system_helper) return "Of a system helper.";
  if (record.suppressed_by == report::suppressed_by::program)
    return "Suppressed by the program, which meant to leak it.";
  return report_->baseline ? fmt::format("Known from {}.", report_->baseline->file)
                           : "Known, since this run was written as the baseline.";
}

json RecordData::event(std::string_view label, std::optional<report::StackId> stack, StackUse use) {
  json data{{"label", label}, {"stack", tables_->stack(stack)}};
  if (use == StackUse::crash) data["startsAtFault"] = true;
  if (use == StackUse::first_free) data["depthOption"] = "--free-depth";
  return data;
}

json RecordData::holding(const report::Holder& holder, json amount) {
  return {{"holder", tables_->holder(describe_holder(holder))},
          {"amount", std::move(amount)},
          {"chain", tables_->chain(holder.chains.front().links)}};
}

json RecordData::of(const report::Leak& leak) {
  writer_.write(leak);
  json data = outline("leak", "Leak", leak.blocks.stack, leak);
  data["amount"] = tables_->amount_at(leak.blocks.stack, leak.total);
  data["events"].push_back(event("Allocated", leak.blocks.stack));
  for (const report::Blocks& owned : leak.owns) {
    data["owns"].push_back(
        {{"stack", tables_->stack(owned.stack)}, {"amount", tables_->amount_at(owned.stack, owned.amount)}});
  }
  return data;
}

json RecordData::of(const report::BadFree& bad) {
  writer_.write(bad);
  json data = outline("bad free", report::title(bad.kind), bad.stack, bad);
  json& events = data["events"];
  const bool again = bad.kind == snapshot::BadFreeKind::double_free;
  events.push_back(in_thread(event(again ? "Freed again" : "Freed", bad.stack), bad));
  if (bad.freed || again)
    events.push_back(or_else(event("First freed", bad.freed, StackUse::first_free), "(not recorded)"));
  if (bad.allocated) events.push_back(event("Allocated", bad.allocated));
  return data;
}

json RecordData::of(const report::HeapError& error) {
  writer_.write(error);
  json data = outline("heap error", report::title(error.type.kind), error.naming_stack(), error);
  data["advice"] = advice_on(error, report_->guarded.has_value());
  data["access"] = {{"verb", name(error.type.access)},
                    {"offset", error.offset},
                    {"size", error.size},
                    {"isFreed", error.type.kind == snapshot::HeapErrorKind::use_after_free}};
  json& events = data["events"];
  if (error.type.exact) {
    const bool is_read = error.type.access == snapshot::Access::read;
    events.push_back(in_thread(event(is_read ? "Read" : "Written", error.stack, StackUse::crash), error));
  }
  if (error.freed) events.push_back(event("Freed", error.freed, StackUse::first_free));
  events.push_back(event("Allocated", error.allocated));
  if (!error.type.exact)
    events.push_back(in_thread(or_else(event("Noticed", error.stack), "(when the whole heap was checked)"), error));
  return data;
}

json RecordData::of(const report::Resource& resource) {
  writer_.write(resource);
  json data = outline("resource record", report::title(resource.kind), resource.stack, resource);
  data["amount"] = amount_data(resource.amount);
  data["noun"] = name(resource.kind);
  data["events"].push_back(event("Made", resource.stack));
  return data;
}

json RecordData::outline_held(std::string_view family, std::string_view title, const report::Reachable& record) {
  json data = outline(family, title, record.blocks.stack, record);
  data["amount"] = tables_->amount_at(record.blocks.stack, record.blocks.amount);
  data["events"].push_back(event("Allocated", record.blocks.stack));
  for (const report::Holder& holder : record.holders)
    data["holders"].push_back(holding(holder, tables_->amount_at(record.blocks.stack, holder.amount)));
  return data;
}

json RecordData::of(const report::Reachable& kept) {
  writer_.write(kept);
  return outline_held("reachable record", "Still reachable", kept);
}

json RecordData::of_reachable(const report::Reachable& record) {
  writer_.write_reachable(record);
  return outline_held("reachable", is_attached(*report_) ? "Live" : "Reachable", record);
}

json RecordData::of_crash(const report::Crash& crash, std::size_t number) {
  writer_.write(crash);
  json data = outline("crash", report::title(crash), crash.stack, crash.processes);
  data["id"] = fmt::format("crash-{}", number);
  data["isFault"] = crash.is_fault();
  data["events"].push_back(event("Where the signal struck", crash.stack, StackUse::crash));
  return data;
}

void RecordData::write_change_heading(std::string_view title, report::Id id, const std::string& change) {
  page_.line({{fmt::format("{} {}: {}", title, to_string(id).substr(0, id_length_), change)}});
}

json RecordData::of_growth(const report::Growth& site, std::string_view title) {
  const report::StackId stack = site.blocks.stack;
  const bool is_mapping = site.blocks.allocator == snapshot::Allocator::mmap;
  write_change_heading(title, site.id,
                       report_->stacks[stack].hedge() + describe_growth(site, rows_.provenance(stack).label));
  page_.table(4, rows_.of(stack, StackUse::call));
  json holders = json::array();
  for (const auto& [holder, more] : site.holders) {
    page_.table(2, {{{"held by"}, {describe_holder(holder)}, {site.holders.size() > 1 ? growth::in_words(more) : ""}}});
    page_.table(2, rows_.of(holder.chains.front()));
    holders.push_back(holding(holder, tables_->amount_at(stack, more)));
  }

  json data = outline("growth", title, stack, changed_process);
  data["id"] = to_string(site.id);
  data["amount"] = tables_->amount_at(stack, site.growth);
  data["noun"] = is_mapping ? "mapping" : "block";
  data["sizes"] = site.sizes;
  data["events"].push_back(event(is_mapping ? "Mapped" : "Allocated", stack));
  data["holders"] = std::move(holders);
  return data;
}

json RecordData::of_growth(const report::ResourceGrowth& growth) {
  const auto& [now, more] = growth;
  write_change_heading(report::title(now.kind), now.id,
                       fmt::format("+{}, now {}", report::grouped(more), describe(now)));
  page_.table(4, rows_.of(now.stack, StackUse::call));

  json data = outline("growth", report::title(now.kind), now.stack, now);
  data["amount"] = amount_data(report::Difference::between({}, {.blocks = more}));
  data["noun"] = name(now.kind);
  data["events"].push_back(event("Made", now.stack));
  return data;
}

}  // namespace bt::viewers::html
