#pragma once

#include "viewers/html/tables.hpp"

namespace bt::viewers::html {

/// For each process: how it ended, why it was not checked, and where its memory went.
json processes_data(const report::Report& report, Tables& tables);

}  // namespace bt::viewers::html
