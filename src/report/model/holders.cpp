#include "report/model/holders.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "report/model/folding.hpp"
#include "report/model/function_names.hpp"

namespace bt::report {
namespace {

/// Programs allocate through functions such as xmalloc, zrealloc_usable and _PyObject_GC_Alloc.
bool names_its_blocks(const Call& call) {
  std::string name = bare_name(call.frame->function);
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  return !name.empty() && !has("malloc") && !has("calloc") && !has("realloc") && !name.ends_with("alloc");
}

}  // namespace

std::string describe_holder(const Holder& holder) {
  const auto of_thread = [&](std::string_view what) {
    return holder.name.empty() ? fmt::format("a thread's {}", what)
                               : fmt::format("the {} of thread \"{}\"", what, holder.name);
  };
  using enum snapshot::RootKind;
  switch (holder.kind) {
    case global:
      if (holder.name.empty()) return "a global";
      return (holder.name.find("+0x") == std::string::npos ? "the global " : "a global at ") + holder.name;
    case stack:
      return of_thread("stack");
    case tls:
      return of_thread("thread-local storage");
    case mapping:
      return holder.name.empty() ? "memory that the program mapped" : "the mapping " + holder.name;
    case loader:
      return "the dynamic loader";
    case inherited:
      return "a block from before the fork or the mark";
  }
  return {};
}

std::string short_place(const Call& call) {
  if (call.frame->line != 0) return fmt::format("{}:{}", file_name(call.frame->file), call.frame->line);
  return call.address->module ? module_and_offset(call.module, call.address->offset)
                              : fmt::format("{:#x}", call.address->offset);
}

std::string short_function(const Call& call) {
  return call.frame->function.empty() ? short_place(call) : short_name(call.frame->function);
}

Landmark landmark_of(Calls& calls, StackId stack) {
  const std::vector<Call> all = calls.of(stack);
  if (all.empty()) return {.function = "(no stack)"};
  const FoldedStack folded = fold(all);
  const auto telling = std::ranges::find_if(
      folded.runs, [](const Run& run) { return run.kind == Run::Kind::shown && names_its_blocks(run.calls.front()); });
  const Call& call = (telling != folded.runs.end() ? *telling : folded.runs.front()).calls.front();
  return {.call = call,
          .depth = static_cast<std::size_t>(&call - all.data()),
          .function = short_function(call),
          .place = call.frame->function.empty() ? "" : short_place(call),
          .label = block_label(folded.inner)};
}

}  // namespace bt::report
