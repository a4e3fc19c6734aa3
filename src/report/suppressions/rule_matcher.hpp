// Tries rules on stacks, which it names as the tool that a rule was written for would.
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

/// What a rule may hide.
struct Suspect {
  StackId stack{};
  std::variant<snapshot::Allocator, snapshot::Deallocator> callee;  ///< The latter for a bad free.
  bool owned = false;

  friend auto operator<=>(const Suspect&, const Suspect&) = default;
};

class RuleMatcher {
 public:
  /// Both must outlive it.
  RuleMatcher(const Stacks& stacks, std::vector<const Rule*> rules) : stacks_(&stacks), rules_(std::move(rules)) {}

  /// The position of a rule that hides it. As in LeakSanitizer, the innermost frame that matches decides.
  std::optional<std::size_t> find(const Suspect& suspect);

 private:
  struct ValgrindFrame;

  std::optional<std::size_t> find_lsan(const Suspect& suspect);
  std::optional<std::size_t> find_lsan(const std::string& name);
  std::optional<std::size_t> find_valgrind(const Suspect& suspect);
  std::vector<ValgrindFrame> valgrind_frames(StackId id);
  static bool fits(const FramePattern& pattern, const ValgrindFrame& frame);
  static bool starts_with(std::span<const ValgrindFrame> frames, bool truncated, const ValgrindPattern& pattern);

  const Stacks* stacks_;
  std::vector<const Rule*> rules_;
  std::map<Suspect, std::optional<std::size_t>> by_suspect_;
  std::map<std::string, std::optional<std::size_t>> by_name_;
  std::map<ModuleId, std::string> real_paths_;
};

}  // namespace bt::report
