// The report for programs to read. docs/reports.md has the schema.
#pragma once

#include <iosfwd>

#include "report/model/report.hpp"

namespace bt::report {

/// Streams the report, or the change of a diff, record by record. The caller checks `out` for errors.
void write_json(std::ostream& out, const Report& report);

}  // namespace bt::report
