// What grew, for people to read.
#pragma once

#include <iosfwd>

#include "report/text.hpp"

namespace bt::growth {

/// `report` has a change.
void write_diff_text(std::ostream& out, const report::Report& report, const report::TextStyle& style);

}  // namespace bt::growth
