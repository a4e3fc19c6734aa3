#include "report/model/holders.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "report/model/folding.hpp"
#include "report/model/function_names.hpp"

namespace bt::report {

bool is_allocation_wrapper(const Call& call) {
  std::string name = bare_name(call.frame->function);
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (name.starts_with("test")) return false;
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  constexpr auto stems =
      std::to_array<std::string_view>({"malloc", "calloc", "realloc", "memalign", "strdup", "strndup", "memdup",
                                       "asprintf", "operator new", "operator delete"});
  // A name that is longer than g_free says what it frees.
  const bool is_free = name.ends_with("free") && name.size() <= std::string_view("g_free").size();
  return std::ranges::any_of(stems, has) || name.ends_with("alloc") || is_free;
}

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
  const std::string_view file = file_name(call.frame->file);
  if (call.frame->line != 0) return fmt::format("{}:{}", file, call.frame->line);
  if (!call.address->module) return fmt::format("{:#x}", call.address->offset);
  // A compiler gives line 0 to code that it has merged from several lines.
  const std::string offset = module_and_offset(call.module_name, call.address->offset);
  return file.empty() ? offset : fmt::format("{} ({})", file, offset);
}

std::string full_place(const Call& call) {
  if (!call.address->module) return short_place(call);
  const Frame& frame = *call.frame;
  if (frame.line != 0) return fmt::format("{}:{}", frame.file, frame.line);
  const std::string offset = fmt::format("{}+{:#x}", call.module, call.address->offset);
  return frame.file.empty() ? offset : fmt::format("{} ({})", frame.file, offset);
}

std::string short_function(const Call& call) {
  return call.frame->function.empty() ? short_place(call) : brief_name(call);
}

Landmark landmark_of(Calls& calls, StackId stack) {
  const std::vector<Call> all = calls.of(stack);
  if (all.empty()) return {.function = "(no stack)"};
  const FoldedStack folded = fold(all);
  const auto telling = std::ranges::find_if(folded.runs, [](const Run& run) {
    const Call& first = run.calls.front();
    return run.kind == Run::Kind::shown && !first.frame->function.empty() && !is_allocation_wrapper(first);
  });
  const Call& call = (telling != folded.runs.end() ? *telling : folded.runs.front()).calls.front();
  return {.call = call,
          .depth = static_cast<std::size_t>(&call - all.data()),
          .function = short_function(call),
          .place = call.frame->function.empty() ? "" : short_place(call),
          .label = block_label(folded.inner)};
}

}  // namespace bt::report
