#include "report/suppressions/rule_matcher.hpp"

#include <algorithm>
#include <filesystem>

#include "report/model/folding.hpp"
#include "report/model/function_names.hpp"
#include "report/model/origin.hpp"
#include "report/suppressions/wildcard.hpp"
#include "symbols/demangle.hpp"

namespace bt::report {
namespace {

using Symbols = std::vector<std::string_view>;

/// The ways in which valgrind's stack may begin. Its replacements of some functions call others.
std::vector<Symbols> valgrind_beginnings(snapshot::Allocator allocator) {
  const std::string_view symbol = info(allocator).symbol;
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
    case snapshot::Deallocator::delete_array:
      return {{"_ZdaPv"}, {"_ZdaPvm"}, {"_ZdaPvSt11align_val_t"}, {"_ZdaPvmSt11align_val_t"}, {"_ZdaPvRKSt9nothrow_t"}};
    default:
      return {{info(deallocator).symbol}};
  }
}

std::vector<Symbols> valgrind_beginnings(NoCallee /*none*/) { return {{}}; }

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

/// valgrind gives an inlined function its name in the source, with no scope.
bool names_inlined(std::string_view glob, const Frame& frame) {
  if (glob == "UnknownInlinedFun") return true;
  if (!glob.starts_with("operator")) glob = glob.substr(0, glob.find('<'));
  const std::string name = short_name(frame.function);
  if (name.ends_with("{lambda}") && glob.starts_with("operator()")) return true;
  return matches_glob(glob, own_name(name), true);
}

}  // namespace

struct RuleMatcher::ValgrindFrame {
  std::string_view symbol;
  std::string_view path;
  std::string_view real_path;
  const Frame* frame = nullptr;  ///< None for the allocator itself.
  bool is_access_in_libc = false;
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
      place.symbol = frame.function.empty() ? "???" : symbol_of(frame);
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
  if (matches_glob(glob, frame.symbol, true)) return true;
  if (frame.frame == nullptr) return false;
  if (frame.is_access_in_libc && may_name_string_function(glob, frame.symbol)) return true;
  if (glob == "(below main)") return frame.symbol == "_start" || frame.symbol.starts_with("__libc_start_");
  if (file_name(frame.path).starts_with("libc.so") && names_in_glibc(glob, frame.symbol)) return true;
  return frame.frame->inlined && names_inlined(glob, *frame.frame);
}

bool RuleMatcher::starts_with(std::span<const ValgrindFrame> frames, bool truncated, const ValgrindPattern& pattern) {
  // Most rules are refused here, before anything is copied.
  const auto is_star = [](const FramePattern* frame) { return frame->kind == FramePattern::Kind::any_frames; };
  if (!is_star(pattern.frames.data()) && !fits(pattern.frames.front(), frames.front())) return false;

  std::vector<const FramePattern*> wanted;
  for (const FramePattern& frame : pattern.frames) {
    // valgrind too ignores the lines of a rule that lie deeper than it keeps stacks.
    if (truncated && wanted.size() == frames.size() && std::ranges::none_of(wanted, is_star)) break;
    wanted.push_back(&frame);
  }
  const FramePattern rest;
  wanted.push_back(&rest);
  return matches_whole(wanted, frames, is_star,
                       [](const FramePattern* one, const ValgrindFrame& frame) { return fits(*one, frame); });
}

std::optional<std::size_t> RuleMatcher::find_valgrind(const RuleTarget& target) {
  constexpr std::string_view replacements = "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so";
  const bool is_free = std::holds_alternative<snapshot::Deallocator>(target.callee);
  const auto applies = [&](const ValgrindPattern& pattern) {
    if (target.accessed) return pattern.accesses;
    if (target.reachable) return pattern.reachable;
    return is_free ? pattern.frees : target.owned ? pattern.owned : pattern.leaders;
  };
  std::vector<ValgrindFrame> callers = valgrind_frames(target.stack);
  if (std::holds_alternative<NoCallee>(target.callee)) {
    if (callers.empty() || !target.accessed) return std::nullopt;
    ValgrindFrame& access = callers.front();
    access.is_access_in_libc = file_name(access.path).starts_with("libc.so");
    if (access.is_access_in_libc) access.real_path = replacements;
  }
  for (const Symbols& beginning : std::visit([](auto callee) { return valgrind_beginnings(callee); }, target.callee)) {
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
