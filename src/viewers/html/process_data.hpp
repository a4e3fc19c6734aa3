#pragma once

#include "viewers/html/tables.hpp"

namespace bt::viewers::html {

/// How a process of the report ended, why it was not checked, and where its memory went.
json process_data(const report::Report& report, const report::Process& process, Tables& tables);

}  // namespace bt::viewers::html
