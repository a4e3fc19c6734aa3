// What the text report says of suppressions and of the baseline.
#pragma once

#include "report/model/report.hpp"
#include "report/text.hpp"
#include "report/text/page.hpp"

namespace bt::report {

/// The rules that hid something, and those that did not if `style` asks for them.
void write_rule_uses(Page& page, const Report& report, const TextStyle& style);

/// The entries of the baseline that no finding matched.
void write_stale_entries(Page& page, const Report& report, bool full);

}  // namespace bt::report
