#include "report/model/folding.hpp"

#include <algorithm>
#include <utility>

#include "report/model/function_names.hpp"

namespace bt::report {
namespace {

bool same_call(const Call& left, const Call& right) {
  if (left.frame->line == 0) return left.frame == right.frame;
  return left.frame->line == right.frame->line && left.frame->file == right.frame->file &&
         left.frame->function == right.frame->function;
}

/// The public class or function of namespace std that `function` belongs to, unless it only passes memory along.
std::string standard_entity(std::string_view function) {
  const std::string bare = bare_name(function);
  std::string_view name = bare;
  if (!name.starts_with("std::")) return {};
  name.remove_prefix(5);
  if (starts_with_any(name, {"_", "allocator", "pmr::"})) return {};
  if (name.starts_with("basic_")) name.remove_prefix(6);
  return "std::" + std::string(name.substr(0, name.find("::")));
}

bool is_in_test_runner(const Call& call) {
  return starts_with_any(bare_name(call.frame->function),
                         {"testing::internal::", "testing::Test::", "testing::TestInfo::", "testing::TestSuite::",
                          "testing::UnitTest::", "RUN_ALL_TESTS", "doctest::Context::", "Catch::",
                          "backtrack::DoctestListener::", "backtrack::find_leaks", "backtrack::detail::"});
}

/// The calls from a test inward, if a framework's runner is all that lies between it and `main`. Otherwise all.
std::span<const Call> without_test_runner(std::span<const Call> calls, Origin nearest) {
  bool met_runner = false;
  for (std::size_t count = calls.size(); count > 0; --count) {
    const Call& call = calls[count - 1];
    if (is_in_test_runner(call)) {
      met_runner = true;
    } else if (call.origin == nearest && call.frame->function != "main") {
      return met_runner ? calls.first(count) : calls;
    }
  }
  return calls;
}

}  // namespace

std::span<const Call> without_rust_entry(std::span<const Call> calls) {
  const auto entry = std::ranges::adjacent_find(calls, [](const Call& callee, const Call& caller) {
    return caller.frame->function == "main" && callee.frame->function.starts_with("std::rt::lang_start");
  });
  return entry == calls.end() ? calls : std::span(calls.begin(), entry + 1);
}

std::string_view without_glibc_decoration(std::string_view name) {
  for (const std::string_view prefix : {"__GI_", "_IO_new_", "_IO_", "__libc_", "__isoc99_", "__", "_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"_chk", "_internal", "_2_1"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  // The string functions have a version for each kind of processor.
  for (const std::string_view processor :
       {"_sse", "_ssse3", "_avx", "_evex", "_erms", "_a64fx", "_asimd", "_emag", "_falkor", "_generic", "_kunpeng",
        "_mops", "_mte", "_nosimd", "_oryon", "_simd", "_sve", "_thunderx", "_zva"}) {
    name = name.substr(0, name.find(processor));
  }
  return name;
}

FoldedStack fold(std::span<const Call> calls) {
  if (calls.empty()) return {};
  calls = without_rust_entry(calls);
  const Origin nearest = std::ranges::max(calls, {}, &Call::origin).origin;
  const auto shown = [&](const Call& call) { return call.origin == nearest; };
  // With no frame of the user's, standard templates that were compiled into the program are the best there is.
  const auto past_start_up = [&](const Call& call) {
    if (nearest != Origin::standard) return call.origin != Origin::standard;
    return origin_of_module(call.module) != Origin::standard && call.frame->function.find("::") != std::string::npos;
  };
  const auto last_kept = std::find_if(calls.rbegin(), calls.rend(), past_start_up);
  if (last_kept != calls.rend()) calls = {calls.begin(), last_kept.base()};
  // The loader runs the standard libraries' constructors.
  if (!is_loader(calls.front().module)) {
    while (is_loader(calls.back().module)) calls = calls.first(calls.size() - 1);
  }

  const std::size_t with_runner = calls.size();
  calls = without_test_runner(calls, nearest);

  auto next = std::ranges::find_if(calls, shown);
  FoldedStack stack{.inner = {calls.begin(), next}, .starts_in_test = calls.size() < with_runner};
  const auto add = [&](Run::Kind kind, auto end) { stack.runs.push_back({kind, {std::exchange(next, end), end}}); };
  while (next != calls.end()) {
    if (!shown(*next)) {
      add(Run::Kind::folded, std::find_if(next, calls.end(), shown));
      continue;
    }
    const Call& call = *next;
    add(Run::Kind::shown, next + 1);
    const auto end = std::find_if_not(next, calls.end(), [&](const Call& other) { return same_call(call, other); });
    if (end - next > 1) add(Run::Kind::repeated, end);
  }
  return stack;
}

std::string block_label(std::span<const Call> inner) {
  // The innermost, since copying a vector of strings makes blocks for both. But a container inside a system
  // library would not help the reader, who only sees the call into that library.
  if (std::ranges::count(inner, Origin::system, &Call::origin) == 0) {
    for (const Call& call : inner) {
      if (std::string entity = standard_entity(call.frame->function); !entity.empty()) return entity;
    }
  }
  return entry_label(inner);
}

std::string entry_label(std::span<const Call> folded) {
  for (; !folded.empty(); folded = folded.first(folded.size() - 1)) {
    const Call& call = folded.back();
    if (is_in_every_process(call.module)) continue;
    if (call.frame->function.empty()) return std::string(call.module_name);
    if (!call.address->module || !call.frame->swift_name.empty()) return call.frame->function;
    const std::string name = bare_name(call.frame->function);
    return file_name(call.module).starts_with("libc.so") ? std::string(without_glibc_decoration(name)) : name;
  }
  return {};
}

}  // namespace bt::report
