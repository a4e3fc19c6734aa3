#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <ostream>
#include <span>
#include <unordered_map>

#include "report/model/holders.hpp"
#include "report/model/ids.hpp"
#include "report/model/signals.hpp"
#include "report/model/source_lines.hpp"
#include "report/printable.hpp"
#include "report/text/error_words.hpp"
#include "report/words.hpp"
#include "viewers/page_files.hpp"
#include "viewers/samples.hpp"
#include "viewers/viewers.hpp"

namespace bt::viewers {
namespace {

using nlohmann::json;
using report::printable;

json list_of(const auto& items, const auto& convert) {
  json list = json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

json sizes_of(const auto& amount) { return {{"bytes", amount.bytes}, {"blocks", amount.blocks}}; }

json process_data(const report::Process& process) {
  std::string state = process.running ? "was running" : "ended";
  if (process.exit_code) state = fmt::format("exited {}", *process.exit_code);
  if (process.signal) state = "was ended by " + report::signal_name(*process.signal);
  json data{{"pid", process.pid},
            {"command", printable(fmt::format("{}", fmt::join(process.command, " ")))},
            {"state", state},
            {"leaked", process.leaked.bytes}};
  if (process.unchecked) {
    const report::Explanation why = report::explain(*process.unchecked);
    data["unchecked"] = fmt::format("{}. {}.", why.cause, why.remedy);
  }
  return data;
}

/// The JSON that the page's scripts read, and nobody else. Frames, stacks and holders are listed once, and numbered.
class PageData {
 public:
  explicit PageData(const report::Report& report) : report_(report), calls_(report.stacks) {}

  json make() {
    constexpr std::array verdicts{"clean", "findings", "incomplete"};
    const auto each = [&](const auto& items) { return list_of(items, [&](const auto& item) { return of(item); }); };
    json data{{"verdict", verdicts[static_cast<std::size_t>(report_.verdict)]},
              {"isDiff", is_diff(report_)},
              {"idLength", report::unique_id_length(report_)},
              {"leaked", sizes_of(report_.totals.leaked)},
              {"reachable", sizes_of(report_.totals.reachable)},
              {"suppressed", sizes_of(report_.totals.suppressed)},
              {"processes", list_of(report_.processes, process_data)},
              {"notes", list_of(report_.notes, [](const report::Note& note) { return printable(note.text); })}};
    data["leaks"] = each(report_.leaks);
    data["badFrees"] = each(report_.bad_frees);
    data["heapErrors"] = each(report_.heap_errors);
    data["resources"] = each(report_.resources);
    data["kept"] = each(report_.kept);
    data["held"] = each(report::all_reachable(report_));
    data["samples"] = each(samples_of(report_));
    for (std::size_t i = 0; i < report_.processes.size(); ++i) {
      if (const auto crash = report_.processes[i].crash) data["processes"][i]["crash"] = of(*crash);
    }
    if (const report::Change* change = report_.change.get()) {
      data["change"] = {{"moments", each(change->moments)},   {"sites", each(change->reachable)},
                        {"leaks", each(change->leaks)},       {"grown", sizes_of(change->grown)},
                        {"leaked", sizes_of(change->leaked)}, {"net", sizes_of(change->net)}};
    }
    data["frames"] = std::move(frames_);
    data["stacks"] = std::move(stacks_);
    data["holders"] = std::move(holders_);
    return data;
  }

 private:
  std::size_t of(const report::Call& call) {
    constexpr std::size_t longest_source = 160;
    const report::Frame& frame = *call.frame;
    const auto [entry, fresh] = frame_numbers_.try_emplace(&frame, frames_.size());
    if (fresh) {
      frames_.push_back({{"name", printable(short_function(call))},
                         {"signature", printable(frame.function)},
                         {"place", printable(short_place(call))},
                         {"path", printable(frame.line != 0 ? frame.file : call.module)},
                         {"source", printable(report::clipped(sources_.at(frame.file, frame.line), longest_source))},
                         {"origin", call.origin}});
    }
    return entry->second;
  }

  std::size_t of(report::StackId id) {
    const auto [entry, fresh] = stack_numbers_.try_emplace(id, stacks_.size());
    if (fresh) {
      const report::Landmark made = landmark_of(calls_, id);
      const json frames = list_of(calls_.of(id), [&](const report::Call& call) { return of(call); });
      stacks_.push_back({frames, made.depth, printable(made.label), report_.stacks[id].truncated});
    }
    return entry->second;
  }

  json of(std::optional<report::StackId> id) { return id ? json(of(*id)) : json(); }

  json of(std::span<const report::StackId> chain) {
    return list_of(chain, [&](report::StackId link) { return of(link); });
  }

  std::size_t holder_number(const std::string& words) {
    const auto [entry, fresh] = holder_numbers_.try_emplace(words, holders_.size());
    if (fresh) holders_.push_back(printable(words));
    return entry->second;
  }

  json of(const Sample& sample) {
    return {sample.measure,
            of(sample.stack),
            sample.weight.bytes,
            sample.weight.blocks,
            sample.holder.empty() ? json() : json(holder_number(sample.holder)),
            of(std::span(sample.chain))};
  }

  json of(const report::Holder& holder, const auto& amount) {
    return {holder_number(describe_holder(holder)), amount.bytes, of(std::span(holder.chains.front().links))};
  }

  json record(report::Id id, report::StackId stack, const auto& amount) {
    json data = sizes_of(amount);
    data["id"] = to_string(id);
    data["stack"] = of(stack);
    return data;
  }

  json of(const report::Leak& leak) {
    json data = record(leak.id, leak.blocks.stack, leak.total);
    data["processes"] = leak.processes;
    data["owns"] = list_of(leak.owns, [&](const report::Blocks& owned) {
      return json{of(owned.stack), owned.amount.bytes, owned.amount.blocks};
    });
    return data;
  }

  json of(const report::Reachable& held) {
    json data = record(held.id, held.blocks.stack, held.blocks.amount);
    data["holders"] = list_of(held.holders, [&](const report::Holder& holder) { return of(holder, holder.amount); });
    return data;
  }

  json of(const report::Growth& site) {
    json data = record(site.id, site.blocks.stack, site.growth);
    data["sizes"] = site.sizes;
    data["holders"] = list_of(site.holders, [&](const report::HolderGrowth& by) { return of(by.holder, by.growth); });
    return data;
  }

  json of(const report::BadFree& bad) {
    return {{"id", to_string(bad.id)},    {"title", report::title(bad.kind)},
            {"text", describe(bad)},      {"thread", bad.on_main_thread ? "" : printable(bad.thread_name)},
            {"processes", bad.processes}, {"stack", of(bad.stack)},
            {"freed", of(bad.freed)},     {"allocated", of(bad.allocated)}};
  }

  json of(const report::HeapError& error) {
    const bool is_read = error.type.access == snapshot::Access::read;
    return {{"id", to_string(error.id)},
            {"title", report::title(error.type.kind)},
            {"text", describe(error)},
            {"advice", advice_on(error, report_.guarded.has_value())},
            {"thread", error.on_main_thread ? "" : printable(error.thread_name)},
            {"processes", error.processes},
            {"event", !error.type.exact ? "Noticed"
                      : is_read         ? "Read"
                                        : "Written"},
            {"site", of(error.naming_stack())},
            {"stack", of(error.stack)},
            {"freed", of(error.freed)},
            {"allocated", of(error.allocated)}};
  }

  json of(const report::Resource& resource) {
    return {{"id", to_string(resource.id)},          {"title", report::title(resource.kind)},
            {"text", printable(describe(resource))}, {"thread", ""},
            {"processes", resource.processes},       {"stack", of(resource.stack)}};
  }

  static json of(const report::Moment& moment) {
    return {{"time", moment.time / 1'000'000}, {"leaked", moment.leaked.bytes}, {"reachable", moment.reachable.bytes}};
  }

  const report::Report& report_;
  report::Calls calls_;
  report::SourceLines sources_;
  json frames_ = json::array();
  json stacks_ = json::array();
  json holders_ = json::array();
  std::unordered_map<const report::Frame*, std::size_t> frame_numbers_;
  std::unordered_map<report::StackId, std::size_t> stack_numbers_;
  std::unordered_map<std::string, std::size_t> holder_numbers_;
};

/// Only a `<` can end a script element or change how it is read, and JSON has that character only in strings.
std::string safe_in_script(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  for (const char& letter : text) safe += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  return safe;
}

}  // namespace

void write_html(std::ostream& out, const report::Report& report) {
  std::string_view markup = page_markup;
  const auto fill = [&](std::string_view slot, std::string_view content) {
    const std::size_t place = markup.find(slot);
    out << markup.substr(0, place) << content;
    markup.remove_prefix(place + slot.size());
  };
  fill("{{style}}", page_style);
  fill("{{data}}", safe_in_script(PageData(report).make().dump()));
  fill("{{script}}", page_script);
  out << markup;
}

}  // namespace bt::viewers
