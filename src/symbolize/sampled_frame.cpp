#include "symbolize/sampled_frame.hpp"

#include <fmt/core.h>

#include "report/printable.hpp"
#include "symbolize/scanner.hpp"

namespace bt::symbolize {
namespace {

constexpr std::size_t absent = std::string_view::npos;

/// `call` is what stands between the head and the addresses, as it is for the next.
bool read_sample_call(std::string_view call, SampledFrame& frame) {
  const std::size_t open = call.rfind("  (in ");
  const std::size_t close = call.rfind(')');
  if (open == absent || close == absent || close < open) return false;
  frame.image = call.substr(open + 3, close - open - 3);
  frame.has_line = frame.tail.find(':') != absent;
  return true;
}

bool read_spindump_call(std::string_view call, SampledFrame& frame) {
  const std::size_t plus = call.rfind(" + ");
  if (plus == absent) return false;
  Scanner offset{call.substr(plus + 3)};
  const std::size_t open = call.find(" (", call.starts_with("???") ? 0 : call.find(" + "));
  if (!offset.decimal() || offset.rest != ")" || open == absent || open > plus) return false;
  frame.tool = SampledFrame::Tool::spindump;
  frame.image = call.substr(open + 2, call.size() - open - 3);
  frame.has_line = frame.image.find(" in ") != absent && frame.image.find(':') != absent;
  return true;
}

}  // namespace

std::optional<SampledFrame> parse_sampled_frame(std::string_view line) {
  const std::size_t open = line.rfind(" [0x");
  const std::size_t close = line.find(']', open);
  if (close == absent) return std::nullopt;
  SampledFrame frame{.addresses = line.substr(open + 1, close - open), .tail = line.substr(close + 1)};
  const std::optional<std::uint64_t> pc = Scanner{frame.addresses.substr(1)}.hex();

  Scanner scanner{line.substr(0, open)};
  scanner.skip_margin();
  // The name of an Objective-C class method starts with a plus too.
  while (!scanner.rest.starts_with("+[") && !scanner.rest.empty() &&
         std::string_view(" \t+!:|*").find(scanner.rest.front()) != absent) {
    scanner.rest.remove_prefix(1);
  }
  frame.depth = open - scanner.rest.size();
  if (Scanner counted = scanner; counted.decimal() && counted.skip_any(blanks)) scanner = counted;
  frame.head = line.substr(0, open - scanner.rest.size());

  const std::string_view call = trimmed(scanner.rest);
  if (!pc || (!read_sample_call(call, frame) && !read_spindump_call(call, frame))) return std::nullopt;
  if (frame.tool == SampledFrame::Tool::spindump && frame.head.size() == frame.depth) return std::nullopt;
  frame.pc = *pc;
  frame.has_name = !call.starts_with("???");
  return frame;
}

std::string SampledFrame::named(const symbols::Location& function, std::uint64_t distance) const {
  const std::string name = report::printable(function.function);
  const std::string place =
      function.file.empty() ? "" : fmt::format("{}:{}", report::printable(file_name(function.file)), function.line);
  if (tool == Tool::spindump) {
    return fmt::format("{}{} + {} ({}{}{}) {}{}", head, name, distance, place, place.empty() ? "" : " in ", image,
                       addresses, tail);
  }
  return fmt::format("{}{}  ({}) + {}{}  {}{}{}{}", head, name, image, distance,
                     addresses.find(',') == absent ? "" : ",...", addresses, place.empty() ? "" : "  ", place, tail);
}

}  // namespace bt::symbolize
