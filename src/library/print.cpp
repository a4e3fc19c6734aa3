#include <fmt/core.h>

#include <backtrack/resolve.hpp>

#include "library/output.hpp"
#include "report/model/folding.hpp"
#include "report/model/function_names.hpp"
#include "report/printable.hpp"
#include "report/words.hpp"

namespace bt::library {
namespace {

using backtrack::Location;

/// The locations as a report's one stack, with an address and a module for each, so that they fold as a report's do.
report::Stacks as_stacks(std::span<const Location> locations) {
  report::Stacks stacks{.stacks = {{}}};
  for (const Location& location : locations) {
    const auto number = static_cast<std::uint32_t>(stacks.addresses.size());
    stacks.modules.push_back({.path = location.module});
    stacks.addresses.push_back(
        {.module = report::ModuleId{number},
         .frames = {{.function = location.function, .file = location.file, .line = location.line}}});
    stacks.stacks.front().addresses.push_back(report::AddressId{number});
  }
  return stacks;
}

std::string brief_line(const Location& location) {
  const std::string function = location.function.empty() ? "(no name)" : report::short_name(location.function);
  if (location.line != 0) return fmt::format("{} at {}:{}", function, report::file_name(location.file), location.line);
  const std::string file = location.file.empty() ? "" : fmt::format(" at {}", report::file_name(location.file));
  return fmt::format("{}{} in {}", function, file, report::module_and_offset(location.module, location.offset));
}

std::string full_line(const Location& location) {
  std::string line = location.function.empty() ? "(no name)" : location.function;
  if (!location.file.empty()) line += fmt::format(" at {}", location.file);
  if (location.line != 0) line += fmt::format(":{}", location.line);
  if (location.line != 0 && location.column != 0) line += fmt::format(":{}", location.column);
  return line + (location.inlined ? " (inlined)" : fmt::format(" in {}+{:#x}", location.module, location.offset));
}

class TraceText {
 public:
  TraceText(std::span<const Location> locations, std::string_view padding) : locations_(locations), padding_(padding) {}

  std::string full() && {
    for (std::size_t index = 0; index < locations_.size(); ++index) add_location(index, full_line);
    return std::move(text_);
  }

  std::string brief() && {
    const report::Stacks stacks = as_stacks(locations_);
    const std::vector<report::Call> calls = report::Calls(stacks).of(report::StackId{0});
    const report::FoldedStack folded = report::fold(calls);
    if (!folded.inner.empty()) add_folded(folded.inner);
    for (const report::Run& run : folded.runs) {
      switch (run.kind) {
        case report::Run::Kind::shown:
          add_location(static_cast<std::size_t>(run.calls.data() - calls.data()), brief_line);
          break;
        case report::Run::Kind::repeated:
          add(fmt::format("... {} more times", report::grouped(run.calls.size())));
          break;
        case report::Run::Kind::folded:
          add_folded(run.calls);
          break;
      }
    }
    return std::move(text_);
  }

 private:
  void add(std::string_view line) { text_ += fmt::format("{}{}\n", padding_, report::printable(line)); }

  void add_location(std::size_t index, std::string (*describe)(const Location&)) {
    const Location& location = locations_[index];
    const bool unknown = location.module.empty() && location.function.empty();
    add(fmt::format("#{} {}", index, unknown ? fmt::format("(unknown) {:#x}", location.address) : describe(location)));
  }

  void add_folded(std::span<const report::Call> calls) {
    const std::string label = report::entry_label(calls);
    add(fmt::format("... {}{}{}", report::counted(calls.size(), "frame"), label.empty() ? "" : " in ", label));
  }

  std::span<const Location> locations_;
  std::string_view padding_;
  std::string text_;
};

}  // namespace
}  // namespace bt::library

namespace backtrack {

std::string to_string(std::span<const Location> locations, std::string_view padding, Style style) {
  bt::library::TraceText text(locations, padding);
  return style == Style::full ? std::move(text).full() : std::move(text).brief();
}

void print(std::span<const Location> locations, std::string_view padding, Style style) {
  bt::library::print_text(to_string(locations, padding, style));
}

}  // namespace backtrack
