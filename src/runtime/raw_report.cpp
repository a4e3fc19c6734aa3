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

void append_bad_free(os::Text& text, const track::BadFree& bad) {
  text.append(
      {"Bad free: ", name(bad.kind), " of 0x", os::Digits(bad.address, 16), ", seen ", os::Digits(bad.count), "x\n"});
  append_stack(text, "freed", bad.stack);
  append_stack(text, "first freed", bad.freed_by);
  if (bad.site != track::SiteId::none) append_stack(text, "allocated", tracker->sites()[bad.site].stack);
}

}  // namespace

os::Text raw_report(const scan::Census& census, std::optional<snapshot::Unchecked> unchecked) {
  os::Text text;
  if (!unchecked) append_leaks(text, census.forest);
  tracker->bad_frees().for_each([&](const track::BadFree& bad) { append_bad_free(text, bad); });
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
