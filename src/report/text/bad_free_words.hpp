#pragma once

#include <string>
#include <string_view>

#include "report/model/report.hpp"

namespace bt::report {

/// `Double free`.
std::string_view title(snapshot::BadFreeKind kind);

/// What was wrong and what came of it: `a block of 77 B (ignored; the program went on)`.
std::string describe(const BadFree& bad);

}  // namespace bt::report
