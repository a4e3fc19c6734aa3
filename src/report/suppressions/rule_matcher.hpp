// Matches rules against stacks. Frames are named as LeakSanitizer or valgrind would name them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "report/model/stacks.hpp"
#include "report/suppressions/rules.hpp"

namespace bt::report {

using NoCallee = std::monostate;

/// The part of a finding that rules are matched against.
struct RuleTarget {
  StackId stack{};
  /// What the stack's first frame called: nothing for a bad access or a resource.
  std::variant<snapshot::Allocator, snapshot::Deallocator, NoCallee> callee;
  bool owned = false;
  bool reachable = false;
  bool accessed = false;  ///< It is a heap error. If the access was not caught, the stack is the block's.
  bool resized = false;   ///< realloc made the blocks from others, and not from a null pointer.
  std::optional<snapshot::BadFreeKind> bad_free;

  friend auto operator<=>(const RuleTarget&, const RuleTarget&) = default;
};

class RuleMatcher {
 public:
  /// Both must outlive it.
  RuleMatcher(const Stacks& stacks, std::vector<const Rule*> rules) : stacks_(&stacks), rules_(std::move(rules)) {}

  /// The position of a rule that hides it. As in LeakSanitizer, the innermost frame that matches decides.
  std::optional<std::size_t> find(const RuleTarget& target);
  std::optional<std::size_t> find_lsan(const std::string& name);

 private:
  struct ValgrindFrame;

  std::optional<std::size_t> find_lsan(const RuleTarget& target);
  std::optional<std::size_t> find_valgrind(const RuleTarget& target);
  std::vector<ValgrindFrame> valgrind_frames(StackId id);
  static bool fits(const FramePattern& pattern, const ValgrindFrame& frame);
  static bool starts_with(std::span<const ValgrindFrame> frames, bool truncated, const ValgrindPattern& pattern);

  const Stacks* stacks_;
  std::vector<const Rule*> rules_;
  std::map<RuleTarget, std::optional<std::size_t>> by_target_;
  std::map<std::string, std::optional<std::size_t>> by_name_;
  std::map<ModuleId, std::string> real_paths_;
  std::map<std::string_view, std::vector<std::string>> variants_;  ///< By symbol.
};

}  // namespace bt::report
