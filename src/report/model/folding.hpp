// Which frames of a stack a reader wants to see, and what to call the rest.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/model/origin.hpp"

namespace bt::report {

/// Calls next to each other that are shown as one line.
struct Run {
  enum class Kind : std::uint8_t {
    shown,     ///< One call.
    repeated,  ///< More of the call before it: recursion.
    folded,    ///< Somebody else's code.
  };
  Kind kind;
  std::span<const Call> calls;
};

struct FoldedStack {
  /// The library code between the allocator and the first call that is shown.
  std::span<const Call> inner;
  /// Starts with a call that is shown, unless the stack is empty. Start-up code is left out.
  std::vector<Run> runs;
  /// Its outermost call is a test, and the framework that ran it is left out too.
  bool starts_in_test = false;
};

/// Shows the calls that are nearest to being the user's own. The result points into `calls`.
FoldedStack fold(std::span<const Call> calls);

/// rustc writes a `main` of its own, which calls the program's by way of std::rt::lang_start. This ends before it.
std::span<const Call> without_rust_entry(std::span<const Call> calls);

/// What the library code `inner` made a block for: `std::string`, `std::map`, `strdup`. Empty if there is none.
std::string block_label(std::span<const Call> inner);

/// The function through which folded code was entered, by the name that its caller knows, or else its module.
std::string entry_label(std::span<const Call> folded);

/// glibc defines `fopen` as `_IO_new_fopen` and `strdup` as `__GI___strdup`, and exports the plain names as aliases.
std::string_view without_glibc_decoration(std::string_view name);

}  // namespace bt::report
