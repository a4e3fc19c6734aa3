#pragma once

#include <string>

#include "report/model/report.hpp"

namespace bt::viewers {

/// The JSON that the page's scripts read. It is theirs alone, and may change with them.
std::string page_data(const report::Report& report);

}  // namespace bt::viewers
