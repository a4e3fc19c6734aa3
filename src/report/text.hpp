// The report for people to read.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>

#include "report/model/report.hpp"
#include "report/suppressions/rule_writer.hpp"

namespace bt::report {

/// How a reader gets what the text leaves out.
enum class Hints : std::uint8_t { command_line, library };

struct TextStyle {
  bool colour = false;
  bool full = false;                      ///< Fold no frames, shorten no names and leave out no records.
  bool unused_rules = false;              ///< List the suppressions that hid nothing.
  std::optional<RuleFormat> rule_format;  ///< Follow each finding with a rule that would hide it.
  Hints hints = Hints::command_line;

  /// How many of `count` things to show, where a short report shows `most`.
  std::size_t limit(std::size_t count, std::size_t most) const { return full ? count : std::min(count, most); }

  std::string how_to_list_all() const {
    return hints == Hints::library ? "Style::full lists all." : "--full or --json lists all.";
  }
};

/// Reads the source files that frames name, to quote their lines. The caller checks `out` for errors.
void write_text(std::ostream& out, const Report& report, const TextStyle& style);

}  // namespace bt::report
