#pragma once

#include <cstddef>
#include <string>

#include "report/model/report.hpp"

namespace bt::report {

/// Gives an id to each of the report's findings and reachable records.
void assign_ids(Report& report);

/// All 16 digits.
std::string to_string(Id id);

/// How many digits tell all of the report's ids apart. At least 6.
std::size_t unique_id_length(const Report& report);

}  // namespace bt::report
