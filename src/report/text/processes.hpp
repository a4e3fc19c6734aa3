// What the text report says of processes.
#pragma once

#include <span>
#include <string>

#include "report/model/report.hpp"
#include "report/text/page.hpp"

namespace bt::report {

/// The command, if the report is of one run. One of a directory of snapshots may have many, or none.
const Process* sole_command(const Report& report);

/// `pid 4711: ./worker --once`, or `40 processes: cc1plus, as`.
std::string name_processes(const Report& report, std::span<const ProcessIndex> processes);

/// A sentence on what to do about a process that was not checked.
std::string remedy_for(const Report& report, const Process& unchecked);

/// Names the processes that were not checked, by reason, with what to do. System helpers are left to their own line.
void write_unchecked(Page& page, const Report& report, bool full);

/// One line on the system helpers that leaked or were not checked, if there are any.
void write_helpers(Page& page, const Report& report);

}  // namespace bt::report
