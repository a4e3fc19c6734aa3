// The report for people to read.
#pragma once

#include <iosfwd>

#include "report/report.hpp"

namespace bt::report {

struct TextStyle {
  bool colour = false;
  bool full = false;  ///< Fold no frames, shorten no names and leave out no records.
};

/// Reads the source files that frames name, to quote their lines. The caller checks `out` for errors.
void write_text(std::ostream& out, const Report& report, const TextStyle& style);

}  // namespace bt::report
