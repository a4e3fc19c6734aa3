// The report for viewers: a browser, pprof, and the tools that draw folded stacks. docs/html.md and docs/reports.md
// describe them. The caller checks `out` for errors.
#pragma once

#include <iosfwd>

#include "report/model/report.hpp"

namespace bt::viewers {

/// One page that needs no other file. It quotes lines from the source files that frames name.
void write_html(std::ostream& out, const report::Report& report);

/// A gzipped profile.proto.
void write_pprof(std::ostream& out, const report::Report& report);

/// A diff's growth; or else the leaked blocks, and the reachable ones if the report lists them. And a profile's.
void write_folded(std::ostream& out, const report::Report& report);

}  // namespace bt::viewers
