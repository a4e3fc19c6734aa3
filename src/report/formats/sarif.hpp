// The report as SARIF 2.1.0, which code hosts show on the lines of a pull request.
#pragma once

#include <iosfwd>

#include "report/model/report.hpp"

namespace bt::report {

/// Paths are relative to the git work tree that the current directory is in, or else to that directory. The caller
/// checks `out` for errors.
void write_sarif(std::ostream& out, const Report& report);

}  // namespace bt::report
