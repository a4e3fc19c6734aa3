// The report for programs to read. The caller checks `out` for errors.
#pragma once

#include <iosfwd>

#include "report/model/report.hpp"

namespace bt::report {

/// Streams the report, or the change of a diff, record by record. docs/reports.md has the schema.
void write_json(std::ostream& out, const Report& report);

/// A failed case for each finding, a case in error for each process that fails the run as unchecked, and one that
/// passes if the verdict is clean.
void write_junit(std::ostream& out, const Report& report);

/// SARIF 2.1.0, which code hosts show on the lines of a pull request. Paths are relative to the git work tree that the
/// current directory is in, or else to that directory.
void write_sarif(std::ostream& out, const Report& report);

/// `text`, after a line in valgrind's words for each finding: ctest counts defects by those, and knows no others.
std::string memcheck_log(const Report& report, std::string_view text);

}  // namespace bt::report
