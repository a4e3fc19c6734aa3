#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"

namespace bt::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Words backtrack(const Words& arguments) { return Words{backtrack_path()} + arguments; }

/// Whether all that was said is one line of ours that holds `cause`.
inline bool is_error(const Outcome& outcome, std::string_view cause) {
  return outcome.out.empty() && outcome.err.starts_with("backtrack: ") && contains(outcome.err, cause) &&
         outcome.err.find('\n') == outcome.err.size() - 1;
}

}  // namespace bt::test
