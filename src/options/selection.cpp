#include "options/selection.hpp"

#include <optional>
#include <tuple>
#include <utility>

#include "os/text.hpp"

namespace bt::options {
namespace {

/// `set` is what stands between the brackets.
bool is_in_set(std::string_view set, char c) {
  const bool negated = set.starts_with('!') || set.starts_with('^');
  bool found = false;
  for (std::size_t i = negated ? 1 : 0; i < set.size(); ++i) {
    const char low = set[i];
    if (i + 2 < set.size() && set[i + 1] == '-') i += 2;
    found |= low <= c && c <= set[i];
  }
  return found != negated;
}

/// The length of the element at the front of `glob` if it matches `c`, or else 0.
std::size_t match_one(std::string_view glob, char c) {
  if (glob.empty()) return 0;
  if (const std::size_t close = glob.find(']', 2); glob[0] == '[' && close != std::string_view::npos) {
    return is_in_set({&glob[1], close - 1}, c) ? close + 1 : 0;
  }
  if (glob[0] == '\\' && glob.size() > 1) return glob[1] == c ? 2 : 0;
  return glob[0] == '?' || glob[0] == c ? 1 : 0;
}

// fnmatch is no choice here: it may call malloc, and reads the program's locale.
bool matches_whole(std::string_view glob, std::string_view text) {
  std::optional<std::pair<std::string_view, std::string_view>> after_star;
  while (!text.empty()) {
    if (glob.starts_with('*')) {
      glob.remove_prefix(1);
      after_star = {glob, text};
    } else if (const std::size_t length = match_one(glob, text[0]); length != 0) {
      glob.remove_prefix(length);
      text.remove_prefix(1);
    } else if (after_star) {
      after_star->second.remove_prefix(1);
      std::tie(glob, text) = *after_star;
    } else {
      return false;
    }
  }
  return os::without_leading(glob, "*").empty();
}

}  // namespace

bool matches(std::string_view glob, std::string_view path) {
  return matches_whole(glob, path) || matches_whole(glob, os::file_name(path));
}

}  // namespace bt::options
