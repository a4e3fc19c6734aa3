#include "runtime/raw_report.hpp"

#include "capture/raw_frame.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

void append_stack(os::Text& text, std::string_view title, capture::StackId id) {
  if (id == capture::StackId::none) return;
  text.append({"  ", title, "\n"});
  const capture::Recorder& recorder = tracker->recorder();
  std::uint64_t number = 0;
  for (const capture::Slot frame : recorder.stacks()[id].frames()) {
    capture::RawFrame raw{.return_address = frame.value()};
    if (const capture::Module* module = recorder.modules().find(frame.value() - 1, id)) {
      raw = {frame.value(), module->path, module->build_id, module->bias};
    }
    text.append({"    "});
    capture::append_raw_frame(text, number++, raw);
  }
}

void append_leaks(os::Text& text, const scan::Forest& forest) {
  for (const scan::Forest::Group& group : forest.groups()) {
    if (forest.holders()[group.holder].reachability != snapshot::Reachability::leaked) continue;
    text.append({group.owner ? "Owned by a leak: " : "Leak: ", os::Digits(group.amount.bytes), " B in ",
                 os::Digits(group.amount.blocks), group.amount.blocks == 1 ? " block\n" : " blocks\n"});
    append_stack(text, "allocated", tracker->sites()[group.site].stack);
  }
}

void append_error(os::Text& text, const track::Error& error) {
  const auto* bad = std::get_if<track::BadFree>(&error.what);
  const auto* slip = std::get_if<track::HeapError>(&error.what);
  if (bad != nullptr) text.append({"Bad free: ", name(bad->kind), " of"});
  if (slip != nullptr) text.append({"Heap error: ", name(slip->kind), ", a ", name(slip->access), " at"});
  text.append({" 0x", os::Digits(error.address, 16), ", seen ", os::Digits(error.count), "x\n"});
  append_stack(text, slip == nullptr ? "freed" : slip->exact ? name(slip->access) : "noticed", error.stack);
  append_stack(text, slip == nullptr ? "first freed" : "freed", error.freed_by);
  if (error.site != track::SiteId::none) append_stack(text, "allocated", tracker->sites()[error.site].stack);
}

}  // namespace

os::Text raw_report(const LeakCheck& check, std::uint32_t errors_since) {
  os::Text text;
  const std::optional<snapshot::Unchecked> unchecked = check.failure();
  if (!unchecked) append_leaks(text, check.census().forest);
  if (check.resource_count() > 0)
    text.append({"Descriptors, threads and mappings that were left: ", os::Digits(check.resource_count()), "\n"});
  tracker->errors().for_each(errors_since, [&](const track::Error& error) { append_error(text, error); });
  const os::Digits pid(static_cast<std::uint64_t>(process.pid));
  if (!text.empty()) {
    text.append({"backtrack: process ", pid,
                 " could not run `backtrack report`, so no suppression or baseline was applied. "
                 "`backtrack symbolize` turns these frames into names.\n"});
  }
  if (unchecked) text.append({"backtrack: process ", pid, " was not checked (", name(*unchecked), ").\n"});
  return text;
}

}  // namespace bt::runtime
