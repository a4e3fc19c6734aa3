#include "report/suppressions/rule_matcher.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <filesystem>

#include "os/cpu.hpp"
#include "report/model/folding.hpp"
#include "report/model/function_names.hpp"
#include "report/model/origin.hpp"
#include "report/suppressions/valgrind_names.hpp"
#include "report/suppressions/wildcard.hpp"
#include "symbols/demangle.hpp"

namespace bt::report {
namespace {

using Symbols = std::vector<std::string_view>;

/// The ways in which valgrind's stack may begin. Its replacements of some functions call others.
std::vector<Symbols> valgrind_beginnings(snapshot::Allocator allocator, bool resized) {
  const std::string_view symbol = info(allocator).symbol;
  if (resized) return {{symbol}, {"realloc"}, {"realloc", symbol}};
  using enum snapshot::Allocator;
  switch (allocator) {
    case realloc:
      return {{symbol}, {"malloc"}, {"malloc", symbol}};
    case reallocarray:
      return {{symbol}, {"realloc"}, {"malloc"}, {"realloc", symbol}};
    case posix_memalign:
    case aligned_alloc:
    case valloc:
      return {{symbol}, {"memalign"}, {"memalign", symbol}};
    default:
      return {{symbol}};
  }
}

std::vector<Symbols> valgrind_beginnings(snapshot::Deallocator deallocator) {
  switch (deallocator) {
    case snapshot::Deallocator::delete_object:
      return {{"_ZdlPv"}, {"_ZdlPvm"}, {"_ZdlPvSt11align_val_t"}, {"_ZdlPvmSt11align_val_t"}, {"_ZdlPvRKSt9nothrow_t"}};
    case snapshot::Deallocator::free:
      return {{"free"}, {"free_sized"}, {"free_aligned_sized"}};
    case snapshot::Deallocator::delete_array:
      return {{"_ZdaPv"}, {"_ZdaPvm"}, {"_ZdaPvSt11align_val_t"}, {"_ZdaPvmSt11align_val_t"}, {"_ZdaPvRKSt9nothrow_t"}};
    default:
      return {{info(deallocator).symbol}};
  }
}

std::vector<Symbols> valgrind_beginnings(const RuleTarget& target) {
  if (const auto* made = std::get_if<snapshot::Allocator>(&target.callee))
    return valgrind_beginnings(*made, target.resized);
  const auto* freed = std::get_if<snapshot::Deallocator>(&target.callee);
  return freed != nullptr ? valgrind_beginnings(*freed) : std::vector<Symbols>{{}};
}

/// valgrind has string functions of its own. glibc's have names only with its debug information, and some share code.
bool may_name_string_function(std::string_view glob, std::string_view symbol) {
  const std::string_view wanted = without_glibc_decoration(glob);
  const std::string_view name = without_glibc_decoration(symbol);
  if (symbol == "???") return starts_with_any(wanted, {"mem", "str", "stp", "wcs", "wmem", "bcmp", "index", "rindex"});
  return (name == "memmove" && wanted.starts_with("memcpy")) || (name == "memcpy" && wanted.starts_with("memmove")) ||
         (name == "memcmp" && wanted == "bcmp");
}

/// Our names have neither a version (`dlopen@@GLIBC_2.2.5`) nor a clone's suffix (`call_init.part.0`).
std::string_view without_symbol_suffix(std::string_view glob) {
  const std::string_view stem = glob.substr(0, glob.find_first_of("@.", 1));
  return stem.find_first_not_of("*?") == std::string_view::npos ? glob : stem;
}

/// glibc's functions have several symbols each, and valgrind may have picked another. It also refuses clone3, so that
/// threads start in clone there.
bool names_in_glibc(std::string_view glob, std::string_view symbol) {
  const std::string_view wanted = without_glibc_decoration(glob);
  const std::string_view name = without_glibc_decoration(symbol);
  return wanted == name || (wanted == "clone" && name == "clone3");
}

}  // namespace

struct RuleMatcher::ValgrindFrame {
  std::string_view symbol;
  std::string_view path;
  std::string_view real_path;
  const Frame* frame = nullptr;  ///< None for the allocator itself.
  bool is_access_in_libc = false;
  bool is_optional = false;  ///< valgrind may not see it.
  std::span<const std::string> variants;
};

std::optional<std::size_t> RuleMatcher::find(const RuleTarget& target) {
  const auto [entry, fresh] = by_target_.try_emplace(target);
  if (fresh) entry->second = find_lsan(target);
  if (fresh && !entry->second) entry->second = find_valgrind(target);
  return entry->second;
}

std::optional<std::size_t> RuleMatcher::find_lsan(const std::string& name) {
  const auto [entry, fresh] = by_name_.try_emplace(name);
  for (std::size_t i = 0; fresh && !name.empty() && !entry->second && i < rules_.size(); ++i) {
    const auto* pattern = std::get_if<LsanPattern>(&rules_[i]->pattern);
    if (pattern != nullptr && matches_glob(pattern->glob, name, false)) entry->second = i;
  }
  return entry->second;
}

std::optional<std::size_t> RuleMatcher::find_lsan(const RuleTarget& target) {
  if (target.accessed || std::holds_alternative<snapshot::Deallocator>(target.callee)) return std::nullopt;
  if (const auto* allocator = std::get_if<snapshot::Allocator>(&target.callee)) {
    const std::string symbol(info(*allocator).symbol);
    if (const auto rule = find_lsan(symbols::demangle(symbol, symbols::SymbolKind::function).value_or(symbol)))
      return rule;
  }
  for (const AddressId id : (*stacks_)[target.stack].addresses) {
    const ReturnAddress& address = (*stacks_)[id];
    if (!address.module || is_in_every_process((*stacks_)[*address.module].path)) continue;
    if (const auto rule = find_lsan((*stacks_)[*address.module].path)) return rule;
    for (const Frame& frame : address.frames) {
      if (const auto rule = find_lsan(frame.function)) return rule;
      if (const auto rule = find_lsan(frame.file)) return rule;
    }
  }
  return std::nullopt;
}

std::vector<RuleMatcher::ValgrindFrame> RuleMatcher::valgrind_frames(StackId id) {
  std::vector<ValgrindFrame> frames;
  for (const AddressId address_id : (*stacks_)[id].addresses) {
    const ReturnAddress& address = (*stacks_)[address_id];
    ValgrindFrame place{.path = "???", .real_path = "???"};
    if (address.module) {
      place.path = (*stacks_)[*address.module].path;
      if (is_in_every_process(place.path)) continue;
      const auto [entry, fresh] = real_paths_.try_emplace(*address.module);
      std::error_code gone;
      if (fresh) entry->second = std::filesystem::canonical(place.path, gone);
      place.real_path = entry->second.empty() ? place.path : entry->second;
    }
    for (const Frame& frame : address.frames) {
      place.frame = &frame;
      // valgrind reads no perf map.
      place.symbol = frame.function.empty() || !address.module ? "???" : symbol_of(frame);
      place.is_optional = frame.inlined && may_lack_inlined_calls(address);
      const auto [variants, fresh] = variants_.try_emplace(place.symbol);
      if (fresh) variants->second = variants_of(place.symbol);
      place.variants = variants->second;
      frames.push_back(place);
    }
  }
  return frames;
}

bool RuleMatcher::fits(const FramePattern& pattern, const ValgrindFrame& frame) {
  if (pattern.kind == FramePattern::Kind::object) {
    return matches_glob(pattern.glob, frame.path, true) || matches_glob(pattern.glob, frame.real_path, true);
  }
  if (pattern.kind == FramePattern::Kind::source) {
    if (frame.frame == nullptr) return matches_glob(pattern.glob, "vg_replace_malloc.c", true);
    return matches_glob(pattern.glob, file_name(frame.frame->file), true) &&
           (pattern.line == 0 || pattern.line == frame.frame->line);
  }
  const std::string_view glob = without_symbol_suffix(pattern.glob);
  const auto is_matched = [&](std::string_view symbol) { return matches_glob(glob, symbol, true); };
  if (is_matched(frame.symbol) || std::ranges::any_of(frame.variants, is_matched)) return true;
  if (is_abi_alias(glob, frame.symbol)) return true;
  if (frame.frame == nullptr) return false;
  if (frame.is_access_in_libc && may_name_string_function(glob, frame.symbol)) return true;
  if (glob == "(below main)") return frame.symbol == "_start" || frame.symbol.starts_with("__libc_start_");
  if (file_name(frame.path).starts_with("libc.so") && names_in_glibc(glob, frame.symbol)) return true;
  return frame.frame->inlined && names_inlined(glob, *frame.frame);
}

/// Follows every way of matching at once: `reached[N]` says that the frames so far fit the rule's first N lines.
bool RuleMatcher::starts_with(std::span<const ValgrindFrame> frames, bool truncated, const ValgrindPattern& pattern) {
  const std::vector<FramePattern>& lines = pattern.frames;
  const auto is_star = [](const FramePattern& line) { return line.kind == FramePattern::Kind::any_frames; };
  // Most rules are refused here, before anything is allocated.
  if (!is_star(lines.front()) && !frames.front().is_optional && !fits(lines.front(), frames.front())) return false;

  std::vector<bool> reached(lines.size() + 1);
  reached[0] = true;
  const auto pass_stars = [&] {
    for (std::size_t line = 0; line < lines.size(); ++line) {
      if (reached[line] && is_star(lines[line])) reached[line + 1] = true;
    }
  };
  for (pass_stars(); !frames.empty() && !reached.back(); frames = frames.subspan(1), pass_stars()) {
    for (std::size_t line = lines.size(); line-- > 0;) {
      if (!reached[line] || is_star(lines[line])) continue;
      if (fits(lines[line], frames.front())) reached[line + 1] = true;
      reached[line] = frames.front().is_optional;
    }
  }
  if (reached.back() || !truncated) return reached.back();
  // valgrind too ignores the lines of a rule that lie deeper than it keeps stacks.
  const auto before_stars = std::ranges::find_if(lines, is_star) - lines.begin();
  return std::find(reached.begin(), reached.begin() + before_stars, true) != reached.begin() + before_stars;
}

std::optional<std::size_t> RuleMatcher::find_valgrind(const RuleTarget& target) {
  static const std::string replacements =
      fmt::format("/usr/libexec/valgrind/vgpreload_memcheck-{}-linux.so", os::cpu::name);
  const auto applies = [&](const ValgrindPattern& pattern) {
    if (target.accessed) return pattern.accesses;
    if (target.reachable) return pattern.reachable;
    if (target.bad_free) return pattern.frees && (!pattern.only_free || pattern.only_free == target.bad_free);
    return target.owned ? pattern.owned : pattern.leaders;
  };
  std::vector<ValgrindFrame> callers = valgrind_frames(target.stack);
  if (std::holds_alternative<NoCallee>(target.callee)) {
    if (callers.empty() || !target.accessed) return std::nullopt;
    ValgrindFrame& access = callers.front();
    access.is_access_in_libc = file_name(access.path).starts_with("libc.so");
    if (access.is_access_in_libc) access.real_path = replacements;
  }
  for (const Symbols& beginning : valgrind_beginnings(target)) {
    std::vector<ValgrindFrame> frames;
    for (const std::string_view symbol : beginning) frames.push_back({symbol, replacements, replacements});
    frames.insert(frames.end(), callers.begin(), callers.end());
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      const auto* pattern = std::get_if<ValgrindPattern>(&rules_[i]->pattern);
      if (pattern == nullptr || !applies(*pattern)) continue;
      if (starts_with(frames, (*stacks_)[target.stack].truncated, *pattern)) return i;
    }
  }
  return std::nullopt;
}

}  // namespace bt::report
