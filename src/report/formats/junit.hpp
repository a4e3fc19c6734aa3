// The report as test results.
#pragma once

#include <iosfwd>

#include "report/model/report.hpp"

namespace bt::report {

/// A failed case for each finding, a case in error for each process that fails the run as unchecked, and one that
/// passes if the verdict is clean. The caller checks `out` for errors.
void write_junit(std::ostream& out, const Report& report);

}  // namespace bt::report
