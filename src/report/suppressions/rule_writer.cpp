#include "report/suppressions/rule_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/model/ids.hpp"
#include "report/model/origin.hpp"
#include "report/printable.hpp"
#include "report/suppressions/valgrind_names.hpp"

namespace bt::report {
namespace {

/// A `*` takes the place of what the format would misread, and of what a terminal could not show.
std::string as_glob(std::string_view name) {
  const bool plain = printable(name) == name;
  std::string glob(name);
  std::ranges::replace_if(
      glob, [&](char letter) { return letter == '$' || (!plain && (letter < ' ' || letter > '~')); }, '*');
  return glob;
}

std::string valgrind_line(const Call& call) {
  const Frame& frame = *call.frame;
  if (call.module.empty()) return "obj:*";
  if (frame.function.empty()) return "obj:*/" + as_glob(file_name(call.module)) + '*';
  if (frame.inlined) return may_lack_inlined_calls(*call.address) ? "..." : "fun:" + as_glob(glob_for_inlined(frame));
  return "fun:" + as_glob(glob_for_variants(symbol_of(frame)));
}

/// The calls up to the outermost that is the user's. What lies beyond is start-up code, which varies with the system.
std::vector<Call> calls_for_rule(Calls& calls, StackId id) {
  std::vector<Call> kept = calls.of(id);
  std::erase_if(kept, [](const Call& call) { return is_in_every_process(call.module); });
  const auto last =
      std::find_if(kept.rbegin(), kept.rend(), [](const Call& call) { return call.origin != Origin::standard; });
  if (last == kept.rend()) {
    // Under valgrind a thread starts in another function.
    std::erase_if(kept, [](const Call& call) { return call.frame->function.ends_with("clone3"); });
    return kept;
  }
  // An inlined function's name says little without the function that it is in.
  const auto end =
      std::find_if(last.base(), kept.end(), [&](const Call& call) { return call.address != last->address; });
  kept.erase(end, kept.end());
  return kept;
}

std::vector<std::string> valgrind_entry(const std::string& name, std::vector<std::string> body,
                                        const std::vector<Call>& calls) {
  for (const Call& call : calls) body.push_back(valgrind_line(call));
  std::vector<std::string> lines{"{", "   " + name};
  for (const std::string& line : body) lines.push_back("   " + line);
  lines.emplace_back("}");
  return lines;
}

std::string lsan_line(const std::vector<Call>& calls, std::string_view without_stack) {
  if (calls.empty()) return fmt::format("leak:{}", without_stack);
  const Call call = std::ranges::max(calls, {}, &Call::origin);
  if (call.frame->function.empty() || call.module.empty())
    return call.module.empty() ? "leak:*" : "leak:/" + as_glob(file_name(call.module)) + '$';
  // LeakSanitizer's name for a template starts with its return type.
  const std::string& function = call.frame->function;
  return fmt::format("leak:{}{}$", function.find('<') == std::string::npos ? "^" : "", as_glob(function));
}

std::vector<std::string> rule_for_blocks(const std::string& name, const Blocks& blocks, std::string_view leak_kinds,
                                         Calls& calls, RuleFormat format) {
  const std::vector<Call> kept = calls_for_rule(calls, blocks.stack);
  const snapshot::Allocator allocator = blocks.allocator;
  if (format == RuleFormat::lsan) return {lsan_line(kept, info(allocator).name)};
  // valgrind's versions differ in where the stack of these begins.
  using enum snapshot::Allocator;
  const bool direct = allocator == malloc || allocator == calloc || info(allocator).family != snapshot::Family::malloc;
  return valgrind_entry(name,
                        {"Memcheck:Leak", fmt::format("match-leak-kinds: {}", leak_kinds),
                         direct || kept.empty() ? fmt::format("fun:{}", info(allocator).symbol) : "..."},
                        kept);
}

}  // namespace

std::vector<std::string> rule_for(const Leak& leak, Calls& calls, RuleFormat format) {
  return rule_for_blocks("leak " + to_string(leak.id), leak.blocks, "definite", calls, format);
}

std::vector<std::string> rule_for(const Reachable& kept, Calls& calls, RuleFormat format) {
  return rule_for_blocks("reachable " + to_string(kept.id), kept.blocks, "reachable,possible", calls, format);
}

std::vector<std::string> rule_for(const Resource& resource, Calls& calls) {
  return {lsan_line(calls_for_rule(calls, resource.stack), '^' + as_glob(resource.what) + '$')};
}

std::vector<std::string> rule_for(const BadFree& bad, Calls& calls) {
  const snapshot::FunctionInfo& callee = info(bad.deallocator);
  return valgrind_entry(
      fmt::format("{} {}", name(bad.kind), to_string(bad.id)),
      {"Memcheck:Free", fmt::format("fun:{}{}", callee.symbol, callee.family == snapshot::Family::malloc ? "" : "*")},
      calls_for_rule(calls, bad.stack));
}

std::vector<std::string> rule_for(const HeapError& error, Calls& calls) {
  std::vector<std::string> body{"Memcheck:Addr1"};
  std::vector<Call> kept = calls_for_rule(calls, error.naming_stack());
  const auto is_in_libc = [](const Call& call) { return file_name(call.module).starts_with("libc.so"); };
  if (!error.type.exact) {
    body.push_back(fmt::format("fun:{}", info(error.allocator).symbol));
  } else if (kept.size() > 1 && is_in_libc(kept.front())) {
    // Which of its versions of a string function runs depends on the processor.
    kept.erase(kept.begin());
    body.emplace_back("obj:*");
  }
  return valgrind_entry(fmt::format("{} {}", name(error.type.kind), to_string(error.id)), std::move(body), kept);
}

}  // namespace bt::report
