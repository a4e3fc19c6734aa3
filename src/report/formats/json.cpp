#include <fmt/core.h>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <ostream>

#include "report/baseline/file.hpp"
#include "report/formats/formats.hpp"
#include "report/model/change.hpp"
#include "report/model/holders.hpp"
#include "report/model/ids.hpp"
#include "report/text/memory.hpp"

namespace bt::report {
namespace {

/// Pure ASCII, so that not even a terminal that is shown the file meets a control character.
std::string json_text(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

std::string json_text_or_null(std::string_view text) { return text.empty() ? "null" : json_text(text); }

template <class Number>
std::string json_number(const std::optional<Number>& number) {
  return number ? std::to_string(*number) : "null";
}

std::string json_amount(const auto& amount) {
  return fmt::format(R"({{"bytes":{},"blocks":{}}})", amount.bytes, amount.blocks);
}

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 3> names{"clean", "findings", "incomplete"};
  return names[static_cast<std::size_t>(verdict)];
}

/// Writes one record to a line. Its memory grows with the number of return addresses, and not of records.
class JsonWriter {
 public:
  JsonWriter(std::ostream& out, const Report& report)
      : out_(out), report_(report), calls_(report.stacks), address_texts_(report.stacks.addresses.size()) {}

  void write() {
    put(R"({{"schema":1,"verdict":"{}",)"
        "\n"
        R"("totals":{{"leaked":{},"reachable":{},"suppressed":{},"held_by_exit":{}}})",
        verdict_name(report_.verdict), json_amount(report_.totals.leaked), json_amount(report_.totals.reachable),
        json_amount(report_.totals.suppressed), json_amount(report_.totals.held_by_exit));
    section("processes", report_.processes);
    section("leaks", report_.leaks);
    section("bad_frees", report_.bad_frees);
    section("heap_errors", report_.heap_errors);
    section("resources", report_.resources);
    if (report_.fails_on_reachable) section("kept", report_.kept);
    const Suppressed& hidden = report_.suppressed;
    section("suppressed", hidden.leaks, hidden.bad_frees, hidden.heap_errors, hidden.resources, hidden.kept);
    if (const auto& guarded = report_.guarded) {
      put(",\n"
          R"("guarded":{{"blocks":{},"all_blocks":{},"sites":{},"all_sites":{}}})",
          guarded->blocks, guarded->all_blocks, guarded->sites, guarded->all_sites);
    }
    if (report_.reachable || report_.fails_on_reachable) section("reachable", all_reachable(report_));
    if (!report_.rules.empty()) section("suppressions", report_.rules);
    if (report_.baseline) add(*report_.baseline);
    section("notes", report_.notes);
    buffer_ += "}\n";
    flush();
  }

  void write(const Change& change) {
    put(R"({{"schema":1,)"
        "\n"
        R"("totals":{{"growth":{},"leaked":{},"net":{}}})",
        json_amount(change.grown), json_amount(change.leaked), json_amount(change.net));
    section("growth", change.reachable);
    section("leaks", change.leaks);
    section("resources", change.resources);
    if (report_.processes.front().profile) section("allocations", change.allocations);
    put(",\n\"seconds\":{}",
        static_cast<double>(static_cast<std::int64_t>(change.moments.back().time - change.moments.front().time)) / 1e9);
    memory("memory_before", change.moments.front().memory);
    memory("memory", change.moments.back().memory);
    section("notes", report_.notes);
    buffer_ += "}\n";
    flush();
  }

 private:
  template <class... Arguments>
  void put(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    buffer_ += fmt::format(format, std::forward<Arguments>(arguments)...);
  }

  void flush() {
    out_.write(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    buffer_.clear();
  }

  void section(std::string_view key, const auto&... lists) {
    put(",\n\"{}\":[", key);
    std::string_view separator = "\n";
    const auto add_all = [&](const auto& records) {
      for (const auto& record : records) {
        buffer_ += std::exchange(separator, ",\n");
        add(record);
      }
    };
    (add_all(lists), ...);
    buffer_ += ']';
  }

  void list(std::string_view key, const auto& elements) {
    put(R"("{}":[)", key);
    std::string_view separator;
    for (const auto& element : elements) {
      buffer_ += std::exchange(separator, ",");
      add(element);
    }
    buffer_ += ']';
  }

  void add(const std::string& text) { buffer_ += json_text(text); }
  void add(ProcessIndex index) { buffer_ += std::to_string(static_cast<std::uint32_t>(index)); }
  void add(const Note& note) { put(R"({{"kind":{},"text":{}}})", json_text(note.kind), json_text(note.text)); }
  void add(const Holder& holder) { add(holder, holder.amount); }
  void add(const HolderGrowth& by) { add(by.holder, by.growth); }

  void add(const Holder& holder, const auto& amount) {
    put(R"({{"kind":"{}","name":{},"bytes":{},"blocks":{},)", name(holder.kind), json_text_or_null(holder.name),
        amount.bytes, amount.blocks);
    list("chain", holder.chains.front().links);
    buffer_ += '}';
  }

  /// A link of a chain is one frame.
  void add(StackId link) {
    const std::optional<Call> call = landmark_of(calls_, link).call;
    buffer_ += call ? frames_text({call->address->module, call->address->offset, {*call->frame}}) : "null";
  }

  void add(const Growth& site) {
    put(R"({{"id":"{}",)", to_string(site.id));
    members(site.blocks, site.growth);
    put(R"(,"now":{},)", json_amount(site.blocks.amount));
    list("holders", site.holders);
    buffer_ += '}';
  }

  void add(const RuleUse& use) {
    put(R"({{"file":{},"line":{},"name":{},"leaked":{},"bad_frees":{},"heap_errors":{},"resources":{},"kept":{}}})",
        json_text(use.file), use.line, json_text(use.name), json_amount(use.leaked), use.bad_frees, use.heap_errors,
        use.resources, json_amount(use.kept));
  }

  void add(const BaselineUse& use) {
    put(",\n\"baseline\":{{\"file\":{},\"known\":{}", json_text(use.file), use.known);
    section("stale", use.stale);
    buffer_ += '}';
  }

  void add(const BaselineEntry& entry) {
    put(R"({{"line":{},"kind":"{}",)", entry.line, name(entry.kind));
    list("functions", entry.functions);
    buffer_ += '}';
  }

  void add(const Process& process) {
    put(R"({{"pid":{},)", process.pid);
    list("command", process.command);
    put(R"(,"exit_code":{},"signal":{},"checked":{},"reason":{},"leaked":{})", json_number(process.exit_code),
        json_number(process.signal), !process.unchecked,
        json_text_or_null(process.unchecked ? name(*process.unchecked) : ""), json_amount(process.leaked));
    stack("crash", process.crash);
    if (process.junk_pointer) put(R"(,"junk_pointer":"{}")", name(*process.junk_pointer));
    if (process.sample_interval != 0) put(R"(,"sample_interval":{})", process.sample_interval);
    memory("memory", process.memory);
    if (process.profile) add(*process.profile);
    buffer_ += '}';
  }

  void memory(std::string_view key, const std::optional<snapshot::Memory>& known) {
    put(R"(,"{}":{})", key, known ? "{" : "null");
    if (!known) return;
    put(R"("allocator":{},"resident":{},"peak_resident":{})", json_text(known->allocator), known->resident(),
        known->peak_resident);
    for (const auto& [name, bytes] : memory_parts) put(R"(,"{}":{})", name, (*known).*bytes);
    buffer_ += '}';
  }

  void add(const Profile& profile) {
    put(R"(,"profile":{{"peak":{},"allocated":{},"timeline":{{"interval_ns":{},"bytes":[{}]}},"sites":[)",
        json_amount(profile.total.at_peak), json_amount(profile.total.allocated), profile.timeline.interval,
        fmt::join(profile.timeline.sizes, ","));
    std::string_view separator = "\n";
    for (const ProfiledSite& site : profile.sites) {
      put(R"({}{{"id":"{}","allocator":"{}")", std::exchange(separator, ",\n"), to_string(site.id),
          info(site.allocator).name);
      stack_of_amounts(site.stack);
      close(site.tally);
    }
    if (profile.unlisted.allocated.blocks > 0) {
      put(R"({}{{"id":null,"allocator":null,"stack":{{"frames":[],"truncated":true}})", separator);
      close(profile.unlisted);
    }
    buffer_ += "]}";
  }

  void close(const snapshot::Tally& tally) {
    put(R"(,"at_peak":{},"allocated":{},"temporary":{}}})", json_amount(tally.at_peak), json_amount(tally.allocated),
        tally.temporary);
  }

  void add(const Resource& resource, std::optional<std::uint64_t> more = std::nullopt) {
    open(resource);
    put(R"("kind":"{}","count":{},"bytes":{},"what":{})", name(resource.kind), more.value_or(resource.amount.blocks),
        resource.amount.bytes, json_text(resource.what));
    if (more) put(R"(,"now":{})", resource.amount.blocks);
    stack("stack", report_.stacks[resource.stack].addresses.empty() ? std::nullopt : std::optional(resource.stack));
    buffer_ += '}';
  }
  void add(const ResourceGrowth& growth) { add(growth.now, growth.more); }

  void add(const Blocks& blocks) {
    buffer_ += '{';
    members(blocks);
    buffer_ += '}';
  }

  void add(const Leak& leak) {
    open(leak);
    members(leak.blocks);
    buffer_ += ',';
    list("owns", leak.owns);
    buffer_ += '}';
  }

  void add(const Reachable& record) {
    open(record);
    members(record.blocks);
    buffer_ += ',';
    list("holders", record.holders);
    buffer_ += '}';
  }

  void add(const BadFree& bad) {
    open(bad);
    put(R"("kind":"{}","count":{},"address":"{:#x}","size":{},"alignment":{},"thread":{})", name(bad.kind), bad.count,
        bad.address, json_number(bad.size), json_number(bad.alignment), json_text_or_null(bad.thread_name));
    stack("stack", bad.stack);
    stack("allocated", bad.allocated);
    stack("freed", bad.freed);
    buffer_ += '}';
  }

  void add(const HeapError& error) {
    open(error);
    put(R"("kind":"{}","access":"{}","count":{},"address":"{:#x}","size":{},"offset":{},"exact":{},"thread":{})",
        name(error.type.kind), name(error.type.access), error.count, error.address, error.size, error.offset,
        error.type.exact, json_text_or_null(error.thread_name));
    stack("stack", error.stack);
    stack("allocated", error.allocated);
    stack("freed", error.freed);
    buffer_ += '}';
  }

  void add(AddressId id) {
    std::string& text = address_texts_[static_cast<std::size_t>(id)];
    if (text.empty()) text = frames_text(report_.stacks[id]);
    buffer_ += text;
    constexpr std::size_t flush_size = std::size_t{64} << 10;
    if (buffer_.size() >= flush_size) flush();
  }

  void open(const Record& record) {
    put(R"({{"id":"{}",)", to_string(record.id));
    if (!record.suppressed_by.empty()) put(R"("by":{},)", json_text(record.suppressed_by));
    if (record.rule) put(R"("rule":{},)", static_cast<std::uint32_t>(*record.rule));
    list("processes", record.processes);
    buffer_ += ',';
  }

  void members(const Blocks& blocks) { members(blocks, blocks.amount); }

  void members(const Blocks& blocks, const auto& amount) {
    put(R"("bytes":{},"blocks":{},"alignment":{},"allocator":"{}")", amount.bytes, amount.blocks, blocks.alignment,
        info(blocks.allocator).name);
    stack_of_amounts(blocks.stack);
  }

  void stack_of_amounts(StackId id) {
    if (report_.stacks[id].is_estimated()) buffer_ += R"(,"estimated":true)";
    stack("stack", id);
  }

  void stack(std::string_view key, std::optional<StackId> id) {
    put(R"(,"{}":{})", key, id ? "{" : "null");
    if (!id) return;
    list("frames", report_.stacks[*id].addresses);
    put(R"(,"truncated":{}{}}})", report_.stacks[*id].truncated,
        report_.stacks[*id].has_only_caller() ? R"(,"unsampled":true)" : "");
  }

  std::string frames_text(const ReturnAddress& address) const {
    const snapshot::Module module = address.module ? report_.stacks[*address.module] : snapshot::Module{};
    const std::string place =
        fmt::format(R"("module":{},"build_id":{},"offset":"{:#x}")", json_text_or_null(module.path),
                    json_text_or_null(module.build_id), address.offset);
    std::string text;
    for (const Frame& frame : address.frames) {
      text += fmt::format(R"({}{{"function":{},"file":{},"line":{},"inlined":{},{}}})", text.empty() ? "" : ",",
                          json_text_or_null(frame.function), json_text_or_null(frame.file),
                          frame.line == 0 ? "null" : std::to_string(frame.line), frame.inlined, place);
    }
    return text;
  }

  std::ostream& out_;
  const Report& report_;
  Calls calls_;
  std::vector<std::string> address_texts_;
  std::string buffer_;
};

}  // namespace

void write_json(std::ostream& out, const Report& report) {
  JsonWriter writer(out, report);
  is_diff(report) ? writer.write(*report.change) : writer.write();
}

}  // namespace bt::report
