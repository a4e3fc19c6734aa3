// The frames of Apple's samplers, which print a tree of calls with the innermost last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "symbols/source.hpp"

namespace bt::symbolize {

/// One line, in either of these forms. It points into that line.
///
///     HEAD NAME  (in IMAGE) + DECIMAL  [0xPC] TAIL        sample; or ???  (in IMAGE)  load address 0x… + 0x…  [0xPC]
///     HEAD NAME + DECIMAL (IMAGE + DECIMAL) [0xPC] TAIL   spindump; or ??? (IMAGE + DECIMAL) [0xPC]
struct SampledFrame {
  enum class Tool : std::uint8_t { sample, spindump };

  Tool tool = Tool::sample;
  std::string_view head;       ///< The lines of the tree, and the count.
  std::size_t depth = 0;       ///< A callee's is greater than its caller's.
  std::string_view image;      ///< What the parentheses hold.
  std::string_view addresses;  ///< With their brackets. `sample` lists several for the samples of one function.
  std::string_view tail;
  std::uint64_t pc = 0;  ///< The first.
  bool has_name = false;
  bool has_line = false;

  /// The line with the outermost function, which begins `distance` bytes before `pc`. The tree has no room for
  /// inlined calls.
  std::string named(const symbols::Location& function, std::uint64_t distance) const;
};

std::optional<SampledFrame> parse_sampled_frame(std::string_view line);

}  // namespace bt::symbolize
