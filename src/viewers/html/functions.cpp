#include "viewers/html/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

namespace bt::viewers::html {

/// A static C++ function is named without its parameters, so only its symbol tells it from its overloads. An inlined
/// call has no symbol, and counts as the first.
std::size_t Functions::overload_of(const report::Frame& frame) {
  const std::string_view symbol = report::symbol_of(frame);
  if (symbol == frame.function) return 0;
  std::vector<std::string>& symbols = overloads_[frame.function + '\n' + frame.file];
  if (std::ranges::count(symbols, symbol) == 0) symbols.emplace_back(symbol);
  return static_cast<std::size_t>(std::ranges::find(symbols, symbol) - symbols.begin());
}

std::string Functions::identity_of(const report::Call& call) {
  const report::Frame& frame = *call.frame;
  if (frame.function.empty()) return fmt::format("{}\n{}", call.module, call.address->offset);
  if (frame.file.empty()) return fmt::format("{}\n{}\n{}", frame.function, call.module, frame.start);
  return fmt::format("{}\n{}\n{}", frame.function, frame.file, overload_of(frame));
}

std::size_t Functions::number_of(const report::Call& call) {
  return numbers_.try_emplace(identity_of(call), numbers_.size()).first->second;
}

}  // namespace bt::viewers::html
