// Suppression rules, in LeakSanitizer's and valgrind's formats.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "snapshot/vocabulary.hpp"

namespace bt::report {

/// Hides a block if any frame's module, function or source file matches.
struct LsanPattern {
  std::string glob;  ///< For a whole name: `^` and `$` have become the lack of a `*`.
};

struct FramePattern {
  enum class Kind : std::uint8_t { function, object, source, any_frames };
  Kind kind = Kind::any_frames;
  std::string glob;
  std::uint32_t line = 0;  ///< For `source`, or 0 for any.
};

/// Hides a finding if its stack, from the allocator itself outward, starts with these frames.
struct ValgrindPattern {
  bool leaders = false;    ///< valgrind's "definitely lost".
  bool owned = false;      ///< valgrind's "indirectly lost".
  bool reachable = false;  ///< valgrind's "still reachable" and "possibly lost".
  bool frees = false;
  std::optional<snapshot::BadFreeKind> only_free;  ///< The one kind of bad free that it is for.
  bool accesses = false;                           ///< Of any width.
  std::vector<FramePattern> frames;
};

struct Rule {
  std::uint32_t line = 0;
  std::string name;  ///< A valgrind entry's name, or all of a LeakSanitizer line.
  std::variant<LsanPattern, ValgrindPattern> pattern;
};

struct RuleFile {
  std::string name;
  std::vector<Rule> rules;
};

/// Each entry says by its first line which format it is in. Those for errors that backtrack does not look for are left
/// out. Throws InputError.
RuleFile parse_rules(std::string name, std::string_view text);

}  // namespace bt::report
